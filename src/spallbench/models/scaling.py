"""The input transform of the classifiers."""

import torch
from torch import nn


class WindowScaling(nn.Module):
    """Zero mean and unit variance for each window and channel. Nothing is fitted."""

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        centred = windows - windows.mean(dim=-1, keepdim=True)
        spread = centred.square().mean(dim=-1, keepdim=True).sqrt()
        return centred / spread.clamp_min(1e-18)
