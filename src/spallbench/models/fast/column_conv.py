"""A 3 x 3 convolution with ReLU, on feature maps of (columns, channels, rows, batch)."""

from typing import Any

import torch
from torch.nn import functional

from spallbench.models.fast.gradients import autograd_gradients, needs_autograd
from spallbench.models.fast.tensors import product

# Swaps (columns, channels, rows, batch) with an image's (batch, channels, rows, columns).
SWAP_IMAGE_AXES = (3, 1, 2, 0)


def convolve_and_add(
    maps: torch.Tensor, kernel: torch.Tensor, other: torch.Tensor | None = None, share: float = 1
) -> torch.Tensor:
    """ReLU(conv(maps)) + share * other on a CPU, for a 3 x 3 `kernel` with a padding of 1."""
    return _ByColumn.apply(maps, kernel.to(maps.dtype), other, share)


def _convolve(maps: torch.Tensor, kernel: torch.Tensor) -> torch.Tensor:
    image = maps.permute(SWAP_IMAGE_AXES)
    return functional.conv2d(image, kernel, padding=1).relu().permute(SWAP_IMAGE_AXES)


class _ByColumn(torch.autograd.Function):
    """One matrix product for each column, whose result is used while it is in cache.

    Each column is stacked with its copies one row up and one row down. Three neighbouring
    stacks are then one matrix, with a row for each tap and channel.
    """

    @staticmethod
    def forward(
        ctx: Any, maps: torch.Tensor, kernel: torch.Tensor, other: torch.Tensor | None, share: float
    ) -> torch.Tensor:
        columns, channels, rows, batch = maps.shape
        stacks = _with_margins(maps, 3, channels, rows, batch)
        stacks[:, 0, :, 0] = stacks[:, 2, :, -1] = 0
        above, level, below = stacks[1:-1].unbind(1)
        above[:, :, 1:], level[:], below[:, :, :-1] = maps[:, :, :-1], maps, maps[:, :, 1:]
        matrix = kernel.permute(0, 3, 2, 1).flatten(1)
        outputs, rectified = maps.new_empty(columns, len(kernel), rows, batch), []
        for column, output in enumerate(outputs):
            column_maps = product(matrix, stacks[column : column + 3].view(-1, rows * batch))
            column_maps = column_maps.relu_().view_as(output)
            if other is None:
                output.copy_(column_maps)
            else:
                torch.add(column_maps, other[column], alpha=share, out=output)
            if any(ctx.needs_input_grad):
                rectified.append(column_maps)
        ctx.save_for_backward(maps, stacks, kernel, *rectified)
        ctx.share = share
        return outputs

    @staticmethod
    def backward(ctx: Any, d_outputs: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        maps, stacks, kernel, *rectified = ctx.saved_tensors
        needs_maps, _, needs_other, _ = ctx.needs_input_grad
        d_other = d_outputs * ctx.share if needs_other else None
        if needs_autograd(d_outputs):
            return *autograd_gradients(_convolve, (maps, kernel), d_outputs), d_other, None
        columns, filters, rows, batch = d_outputs.shape
        d_convolved = _with_margins(d_outputs, filters, rows, batch)
        d_maps = torch.empty_like(stacks[1:-1, 1], memory_format=torch.contiguous_format)
        matrix, d_matrices = kernel.flip(3).permute(2, 1, 3, 0).reshape(-1, 3 * filters), []
        where_positive = torch.ops.aten.threshold_backward
        where_positive(d_outputs[0], rectified[0], 0, grad_input=d_convolved[1])
        for column in range(columns):
            if (ahead := column + 1) < columns:
                where_positive(
                    d_outputs[ahead], rectified[ahead], 0, grad_input=d_convolved[ahead + 1]
                )
            d_neighbours = d_convolved[column : column + 3].view(-1, rows * batch)
            d_matrices.append(product(stacks[column + 1].view(-1, rows * batch), d_neighbours.T))
            if needs_maps:
                above, level, below = product(matrix, d_neighbours).view_as(stacks[0])
                level[:, :-1].add_(above[:, 1:])
                level[:, 1:].add_(below[:, :-1])
                d_maps[column] = level
        d_matrix = torch.stack(d_matrices).sum(dim=0).view(3, -1, 3, filters)
        d_kernel = d_matrix.permute(3, 1, 0, 2).flip(3)
        return d_maps if needs_maps else None, d_kernel, d_other, None


def _with_margins(maps: torch.Tensor, *shape: int) -> torch.Tensor:
    """Room for each column of `maps`, between two columns of zeros."""
    room = maps.new_empty(len(maps) + 2, *shape)
    room[0] = room[-1] = 0
    return room
