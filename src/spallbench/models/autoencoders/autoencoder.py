"""An autoencoder as a classifier, after the review by Zhou, Liu, Yang and Wang."""

import math
from typing import Any

import torch
from torch import nn

from spallbench.models.autoencoders.stack import Stack
from spallbench.models.spectrum import power_spectrum


class Autoencoder(nn.Module):
    """A `Stack` on the window's magnitude spectrum or waveform, and a linear head on its code."""

    def __init__(
        self, in_channels: int, window: int, n_classes: int, domain: str = "spectrum", **stack: Any
    ) -> None:
        super().__init__()
        if domain not in ("spectrum", "waveform"):
            raise ValueError(f"domain must be spectrum or waveform, not {domain}")
        self.domain = domain
        self.stack = Stack((in_channels, window // 2 if domain == "spectrum" else window), **stack)
        code_size = math.prod(self.stack.layers[-1].shape)
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(code_size, n_classes))

    def inputs(self, windows: torch.Tensor) -> torch.Tensor:
        """The spectrum, without its bin 0, has the waveform's mean square."""
        if self.domain == "waveform":
            return windows
        return power_spectrum(windows, "ortho").sqrt()

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.head(self.stack(self.inputs(windows)))
