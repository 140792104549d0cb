"""A dense layer that is as fast in float32 on AMD's processors as on Intel's."""

from typing import Any

import torch
from torch import nn
from torch.autograd.function import once_differentiable

from spallbench.models.networks.fast_paths import on_fast_path, product


class FastLinear(nn.Linear):
    """Equals `nn.Linear` on (batch, features)."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        if not on_fast_path(features) or torch.is_autocast_enabled("cpu"):
            return super().forward(features)
        return _Product.apply(features, self.weight) + self.bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(features, weight)
        return product(features, weight.T)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_outputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        features, weight = ctx.saved_tensors
        return product(d_outputs, weight), product(d_outputs.T, features)
