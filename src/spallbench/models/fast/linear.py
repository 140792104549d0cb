"""A dense layer that is as fast in float32 on AMD's processors as on Intel's."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from spallbench.models.fast.gradients import autograd_gradients, needs_autograd
from spallbench.models.fast.switch import on_fast_path
from spallbench.models.fast.tensors import product


class FastLinear(nn.Linear):
    """An `nn.Linear` that multiplies through oneDNN on a CPU."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return linear(features, self.weight, self.bias)


def linear(features: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    """`functional.linear`, through oneDNN on a CPU."""
    if features.ndim != 2 or not on_fast_path(features) or torch.is_autocast_enabled("cpu"):
        return functional.linear(features, weight, bias)
    outputs = _Product.apply(features, weight)
    return outputs if bias is None else outputs + bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(features, weight)
        return product(features, weight.T)

    @staticmethod
    def backward(ctx: Any, d_outputs: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        features, weight = ctx.saved_tensors
        if needs_autograd(d_outputs):
            return autograd_gradients(functional.linear, (features, weight), d_outputs)
        d_features = product(d_outputs, weight) if ctx.needs_input_grad[0] else None
        return d_features, product(d_outputs.T, features)
