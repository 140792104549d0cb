"""The way out of a hand-written backward pass, which cannot itself be differentiated."""

from collections.abc import Callable, Sequence

import torch


def needs_autograd(d_outputs: torch.Tensor) -> bool:
    """Whether this backward pass is recorded (`create_graph=True`) or runs under `vmap`."""
    return (
        torch.is_grad_enabled()
        or torch._C._are_functorch_transforms_active()
        or torch._C._functorch.is_legacy_batchedtensor(d_outputs)
    )


def autograd_gradients(
    function: Callable[..., torch.Tensor], inputs: Sequence[torch.Tensor], d_outputs: torch.Tensor
) -> tuple[torch.Tensor | None, ...]:
    """The gradient for each of `inputs`, from running `function` on them again under autograd."""
    recorded = torch.is_grad_enabled()
    with torch.enable_grad(), torch.autocast("cpu", enabled=False):
        # Through views, the derivatives stay partial where one input depends on another.
        views = [tensor.view_as(tensor) for tensor in inputs]
        wanted = [view for view in views if view.requires_grad]
        if not wanted:
            return (None,) * len(inputs)
        found = iter(
            torch.autograd.grad(function(*views), wanted, d_outputs, create_graph=recorded)
        )
    return tuple(next(found) if view.requires_grad else None for view in views)
