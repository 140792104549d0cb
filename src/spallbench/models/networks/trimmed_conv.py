"""A convolution that stays fast on very short maps."""

import torch
from torch import nn
from torch.nn import functional

from spallbench.models.networks.fast_linear import linear
from spallbench.models.networks.fast_paths import contiguous_off_cpu, on_fast_path

_SHORT = 4  # positions; up to here, copying the inputs costs less than rearranging the weights


class TrimmedConv(nn.Conv2d):
    """Equals `nn.Conv2d` without dilation, but skips the columns of taps that meet only padding.

    With padding as wide as the map, or depthwise in bf16, oneDNN's backward pass falls back on a
    reference loop that takes longer than the rest of the network.
    """

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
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
