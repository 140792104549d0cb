"""The input transform of the classifiers."""

import torch
from torch import nn


class WindowScaling(nn.Module):
    """Zero mean and unit variance for each window and channel. Nothing is fitted."""

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        centred = windows - windows.mean(dim=-1, keepdim=True)
        spread = torch.linalg.vector_norm(centred, dim=-1, keepdim=True) / windows.shape[-1] ** 0.5
        return centred / spread.clamp_min(1e-18)
