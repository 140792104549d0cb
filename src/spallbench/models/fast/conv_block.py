"""Convolution, BatchNorm, ReLU and MaxPool(2) on maps of height 1."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from spallbench.models.fast.pair_max import pool_and_rectify
from spallbench.models.fast.switch import can_bypass, on_fast_path
from spallbench.models.fast.trimmed_conv import ContiguousConv


class ConvBlock(nn.Sequential):
    """A convolution and BatchNorm, followed by ReLU and MaxPool(2), on images of height 1.

    With few taps, BatchNorm is folded into the convolution: its statistics follow from the inputs.

    Parameters
    ----------
    channels, filters
        The channels of the input and of the output.
    kernel, stride, padding
        Of the convolution, in samples.
    """

    def __init__(self, channels: int, filters: int, kernel: int, stride: int, padding: int) -> None:
        conv = ContiguousConv(channels, filters, (1, kernel), (1, stride), (0, padding))
        super().__init__(conv, nn.BatchNorm2d(filters))
        self.few_taps = 4 * channels * kernel <= filters

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        if not (self.few_taps and on_fast_path(maps) and self._can_fold()):
            return pool_and_rectify(super().forward(maps))
        conv, norm = self._layers()
        mean, variance = (
            self._measure(maps) if norm.training else (norm.running_mean, norm.running_var)
        )
        scale = norm.weight * (variance + norm.eps).rsqrt()
        kernel, bias = conv.weight * scale.view(-1, 1, 1, 1), norm.bias + (conv.bias - mean) * scale
        return pool_and_rectify(functional.conv2d(maps, kernel, bias, conv.stride, conv.padding))

    def _layers(self) -> tuple[Any, Any]:
        return self[0], self[1]

    def _can_fold(self) -> bool:
        conv, norm = self._layers()
        plain = can_bypass(conv, ContiguousConv) and can_bypass(norm, nn.BatchNorm2d)
        return plain and len(self) == 2 and norm.affine and norm.track_running_stats

    @torch.autocast("cpu", enabled=False)
    def _measure(self, maps: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The mean and variance of the convolution's outputs, from those of its few inputs."""
        conv, norm = self._layers()
        taps, stride, padding = conv.kernel_size[1], conv.stride[1], conv.padding[1]
        padded = functional.pad(maps[:, :, 0].to(conv.weight.dtype), (padding, padding))
        patches = padded.unfold(2, taps, stride).permute(1, 3, 0, 2).flatten(2).flatten(0, 1)
        weight, count = conv.weight.flatten(1), patches.shape[1]
        mean = weight @ patches.mean(dim=1) + conv.bias
        variance = (
            (weight @ torch.atleast_2d(patches.cov(correction=0)) * weight).sum(dim=1).clamp_min(0)
        )
        with torch.no_grad():
            norm.num_batches_tracked += 1
            rate = 1 / int(norm.num_batches_tracked) if norm.momentum is None else norm.momentum
            norm.running_mean.lerp_(mean, rate)
            norm.running_var.lerp_(variance * count / (count - 1), rate)
        return mean, variance
