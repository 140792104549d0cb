"""The convolutional front of the 1D networks."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn


class Stage(NamedTuple):
    filters: int
    kernel: int = 3
    stride: int = 1
    padding: int = 1


class ConvStack(nn.Module):
    """Stages of convolution, BatchNorm, ReLU and MaxPool(2), flattened to `out_features`.

    The signal is treated as a channels-last image of height 1, which CPUs convolve much faster.
    Pooling comes before ReLU: the result is the same, for half the work.
    """

    def __init__(self, in_channels: int, window: int, stages: Sequence[Stage]) -> None:
        super().__init__()
        self.stages = nn.Sequential()
        channels, length = in_channels, window
        for filters, kernel, stride, padding in stages:
            length = ((length + 2 * padding - kernel) // stride + 1) // 2
            if length < 1:
                raise ValueError(f"a window of {window} is too short for {len(stages)} stages")
            self.stages.append(
                nn.Sequential(
                    nn.Conv2d(channels, filters, (1, kernel), (1, stride), (0, padding)),
                    nn.BatchNorm2d(filters),
                    nn.MaxPool2d((1, 2)),
                    nn.ReLU(inplace=True),
                )
            )
            channels = filters
        self.out_features = channels * length
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        image = windows.unsqueeze(2).to(memory_format=torch.channels_last)
        return self.stages(image).permute(0, 2, 3, 1).flatten(1)
