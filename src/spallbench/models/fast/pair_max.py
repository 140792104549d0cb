"""MaxPool(2) and ReLU along channels-last maps of height 1."""

from typing import Any

import torch
from torch.nn import functional

from spallbench.models.fast.gradients import autograd_gradients, needs_autograd
from spallbench.models.fast.switch import on_fast_path

_WORTH_IT = 1 << 20  # values; below, the library's fewer calls win


def pool_and_rectify(maps: torch.Tensor) -> torch.Tensor:
    """MaxPool(2), then ReLU. That equals the usual order, for half the work."""
    if on_fast_path(maps) and maps.numel() >= _WORTH_IT:
        return _PairMax.apply(maps)
    return _plain(maps)


def _plain(maps: torch.Tensor) -> torch.Tensor:
    return functional.max_pool2d(maps, (1, 2)).relu_()


class _PairMax(torch.autograd.Function):
    """The library's pooling keeps a 64-bit index for each output, which takes most of its time."""

    @staticmethod
    def forward(ctx: Any, maps: torch.Tensor) -> torch.Tensor:
        larger = torch.maximum(maps[..., :-1:2], maps[..., 1::2]).relu_()
        ctx.save_for_backward(maps, larger)
        return larger

    @staticmethod
    def backward(ctx: Any, d_larger: torch.Tensor) -> torch.Tensor | None:
        maps, larger = ctx.saved_tensors
        if needs_autograd(d_larger):
            return autograd_gradients(_plain, (maps,), d_larger)[0]
        d_maps, where_positive = torch.empty_like(maps), torch.ops.aten.threshold_backward
        d_first, d_second = d_maps[..., :-1:2], d_maps[..., 1::2]
        where_positive(d_larger, larger, 0, grad_input=d_first)
        torch.sub(maps[..., 1::2], maps[..., :-1:2], out=d_second)
        d_first.sub_(where_positive(d_first, d_second, 0, grad_input=d_second))
        d_maps[..., 2 * larger.shape[-1] :] = 0
        return d_maps
