"""A dense layer that is as fast in float32 on AMD's processors as on Intel's."""

from typing import Any

import torch
from torch import nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from spallbench.models.networks.fast_paths import on_fast_path, product


class FastLinear(nn.Linear):
    """Equals `nn.Linear` on (batch, features)."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return linear(features, self.weight, self.bias)


def linear(features: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    if not on_fast_path(features) or torch.is_autocast_enabled("cpu"):
        return functional.linear(features, weight, bias)
    outputs = _Product.apply(features, weight)
    return outputs if bias is None else outputs + bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(features, weight)
        return product(features, weight.T)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_outputs: torch.Tensor) -> tuple[torch.Tensor | None, torch.Tensor]:
        features, weight = ctx.saved_tensors
        d_features = product(d_outputs, weight) if ctx.needs_input_grad[0] else None
        return d_features, product(d_outputs.T, features)
