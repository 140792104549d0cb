"""Convolutions with channels-last kernels, one of which stays fast on very short maps."""

import torch
from torch import nn
from torch.nn import functional

from spallbench.models.fast.linear import linear
from spallbench.models.fast.switch import fast_paths_enabled, on_fast_path
from spallbench.models.fast.tensors import contiguous_off_cpu

_SHORT = 4  # positions; up to here, copying the inputs costs less than rearranging the weights


class ContiguousConv(nn.Conv2d):
    """An `nn.Conv2d` whose kernel may be channels-last, and is made row-major for a GPU."""

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return self._conv_forward(maps, contiguous_off_cpu(self.weight), self.bias)


class TrimmedConv(ContiguousConv):
    """An `nn.Conv2d` without dilation that skips the columns of taps that meet only padding.

    With padding as wide as the map, or depthwise in bf16, oneDNN's backward pass falls back on a
    reference loop that takes longer than the rest of the network.
    """

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        if not fast_paths_enabled():
            return super().forward(maps)
        length, taps, stride = maps.shape[-1], self.kernel_size[1], self.stride[1]
        above, left = map(int, self.padding)
        travel = (length + 2 * left - taps) // stride * stride
        first, end = max(0, left - travel), min(taps, left + length)
        weight = self.weight if end - first == taps else self.weight[..., first:end]
        weight = contiguous_off_cpu(weight)
        left -= first
        margins = left, travel + end - first - left - length
        if self.groups == 1 and on_fast_path(maps):
            if weight.shape[2:] == self.stride == (1, 1):
                return self._as_product(maps, weight)
            if length <= _SHORT and maps.shape[2] == weight.shape[2] == 1:
                padded = functional.pad(maps, margins).movedim(1, 3).flatten(2)
                patches = padded.unfold(2, weight[0].numel(), stride * self.in_channels)
                return self._as_product(patches.movedim(3, 1), weight)
        if end - first == taps and self.groups == 1:
            return functional.conv2d(maps, weight, self.bias, self.stride, self.padding)
        padded = functional.pad(maps, margins)
        if self.groups == 1:
            return functional.conv2d(padded, weight, self.bias, self.stride, (above, 0))
        with torch.autocast(maps.device.type, enabled=False):
            options = self.bias, self.stride, (above, 0), 1, self.groups
            return functional.conv2d(padded.to(weight.dtype), weight, *options).to(maps.dtype)

    def _as_product(self, patches: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        rows = patches.movedim(1, 3)
        outputs = linear(rows.flatten(0, 2), weight.movedim(1, 3).flatten(1), self.bias)
        return outputs.unflatten(0, rows.shape[:3]).movedim(3, 1)
