"""Dropout for large feature maps on a CPU, where drawing a mask costs more than a convolution."""

from functools import lru_cache

import torch
from torch import nn

from spallbench.models.fast.switch import on_fast_path

_OFFSETS = 1 << 20


class FastDropout(nn.Dropout):
    """An `nn.Dropout` that cuts each mask, at a random offset, from one long mask drawn once.

    Within a mask, the elements are independent, as in `nn.Dropout`.
    """

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        if not self.training or not 0 < self.p < 1 or not on_fast_path(features):
            return super().forward(features)
        size = features.numel()
        masks = _long_mask(_OFFSETS * (size // _OFFSETS + 2), self.p, features.dtype)
        offset = int(torch.randint(_OFFSETS, ()))
        return features * masks[offset : offset + size].view(features.shape)


@lru_cache(maxsize=8)
@torch.inference_mode(False)  # a later training step may save it for its backward pass
def _long_mask(size: int, p: float, dtype: torch.dtype) -> torch.Tensor:
    # A generator of its own, so that a fit does not depend on whether this was cached.
    kept = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= p
    return kept.to(dtype) / (1 - p)
