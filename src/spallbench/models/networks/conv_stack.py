"""The convolutional front of the 1D networks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from spallbench.models.networks.fast_paths import as_image, contiguous_off_cpu, on_fast_path
from spallbench.models.networks.pair_max import pool_and_rectify


class Stage(NamedTuple):
    filters: int
    kernel: int = 3
    stride: int = 1
    padding: int = 1


class ConvStack(nn.Module):
    """Stages of convolution, BatchNorm, ReLU and MaxPool(2), flattened to `out_features`.

    The signal is treated as an image of height 1, which CPUs convolve much faster.
    """

    def __init__(self, in_channels: int, window: int, stages: Sequence[Stage]) -> None:
        super().__init__()
        self.stages = nn.Sequential()
        channels, length = in_channels, window
        for stage in stages:
            length = ((length + 2 * stage.padding - stage.kernel) // stage.stride + 1) // 2
            if length < 1:
                raise ValueError(f"a window of {window} is too short for {len(stages)} stages")
            self.stages.append(_StageLayers(channels, stage))
            channels = stage.filters
        self.out_features = channels * length
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.stages(as_image(windows.unsqueeze(2))).permute(0, 2, 3, 1).flatten(1)


class _StageLayers(nn.Sequential):
    """With few taps, BatchNorm joins the convolution: its statistics follow from the inputs."""

    def __init__(self, channels: int, stage: Stage) -> None:
        sizes = (1, stage.kernel), (1, stage.stride), (0, stage.padding)
        super().__init__(nn.Conv2d(channels, stage.filters, *sizes), nn.BatchNorm2d(stage.filters))
        self.stage, self.few_taps = stage, 4 * channels * stage.kernel <= stage.filters

    def layers(self) -> tuple[Any, Any]:
        return self[0], self[1]

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        conv, norm = self.layers()
        if not (self.few_taps and on_fast_path(maps)):
            kernel = contiguous_off_cpu(conv.weight)
            convolved = functional.conv2d(maps, kernel, conv.bias, conv.stride, conv.padding)
            return pool_and_rectify(norm(convolved))
        mean, variance = (
            self._measure(maps) if norm.training else (norm.running_mean, norm.running_var)
        )
        scale = norm.weight * (variance + norm.eps).rsqrt()
        kernel, bias = conv.weight * scale.view(-1, 1, 1, 1), norm.bias + (conv.bias - mean) * scale
        return pool_and_rectify(functional.conv2d(maps, kernel, bias, conv.stride, conv.padding))

    @torch.autocast("cpu", enabled=False)
    def _measure(self, maps: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The mean and variance of the convolution's outputs, from those of its few inputs."""
        (conv, norm), (_, taps, stride, padding) = self.layers(), self.stage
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
