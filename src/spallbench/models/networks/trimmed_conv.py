"""A convolution that stays fast on very short maps."""

import torch
from torch import nn
from torch.nn import functional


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
        weight, left = self.weight[..., first:end], left - first
        if weight.shape[2:] == self.stride == (1, 1) and self.groups == 1:
            points = functional.linear(maps.movedim(1, -1), weight.flatten(1), self.bias)
            return points.movedim(-1, 1)
        if end - first == taps and self.groups == 1:
            return super().forward(maps)
        padded = functional.pad(maps, (left, travel + end - first - left - length))
        if self.groups == 1:
            return functional.conv2d(padded, weight, self.bias, self.stride, (above, 0))
        with torch.autocast(maps.device.type, enabled=False):
            options = self.bias, self.stride, (above, 0), 1, self.groups
            return functional.conv2d(padded.to(weight.dtype), weight, *options).to(maps.dtype)
