"""When the fast paths run, and when they leave the work to PyTorch's own layers."""

import os
from contextlib import AbstractContextManager, ExitStack

import torch
from torch import nn
from torch.autograd import forward_ad
from torch.nn.modules import module as torch_module

_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_GLOBAL_HOOKS = tuple(f"_global{name}" for name in _HOOKS)

_enabled: bool | None = None  # None leaves it to the environment


def fast_paths(enabled: bool) -> AbstractContextManager[object]:
    """Switch the fast paths on or off in this process: for a `with` block, or else for good.

    This overrides the environment variable `SPALLBENCH_FAST_PATHS`.

    Parameters
    ----------
    enabled
        With `False`, every layer computes as its PyTorch counterpart does.

    Examples
    --------
    >>> with fast_paths(False):
    ...     fast_paths_enabled()
    False
    """
    restore = ExitStack()
    restore.callback(_set, _enabled)
    _set(bool(enabled))
    return restore


def fast_paths_enabled() -> bool:
    """Whether the fast paths are on: yes, unless `fast_paths` or the environment says no."""
    if _enabled is not None:
        return _enabled
    return os.environ.get("SPALLBENCH_FAST_PATHS", "").lower() not in ("0", "false", "no", "off")


def on_fast_path(inputs: torch.Tensor) -> bool:
    """Whether a CPU kernel may take `inputs`.

    A GPU has fused kernels of its own. Export, tracing, compilation, `torch.func` and forward-mode
    derivatives know only PyTorch's operations.
    """
    return (
        inputs.device.type == "cpu"
        and not (torch.compiler.is_compiling() or torch.compiler.is_exporting())
        and not (torch.jit.is_tracing() or torch._C._are_functorch_transforms_active())
        and forward_ad._current_level < 0
        and fast_paths_enabled()
    )


def can_bypass(layer: nn.Module, kind: type[nn.Module]) -> bool:
    """Whether a kernel may use the weights of `layer` without calling it.

    Not if it has hooks, or is no longer a plain `kind`: replaced, parametrised or patched.
    """
    return (
        type(layer) is kind
        and "forward" not in vars(layer)
        and not any(getattr(layer, name) for name in _HOOKS)
        and not any(getattr(torch_module, name) for name in _GLOBAL_HOOKS)
    )


def _set(enabled: bool | None) -> None:
    global _enabled
    _enabled = enabled
