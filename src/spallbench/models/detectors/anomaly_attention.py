"""A layer of the Anomaly Transformer, and the discrepancy of its two associations."""

from typing import NamedTuple

import torch
from torch import nn


class Associations(NamedTuple):
    """A layer's Gaussian prior, and its learnt attention.

    Each is (sequences, heads, tokens, tokens), with rows that sum to 1.
    """

    prior: torch.Tensor
    series: torch.Tensor


class AnomalyLayer(nn.Module):
    """A transformer layer that also learns a Gaussian prior over each token's neighbours."""

    squared_distance: torch.Tensor

    def __init__(self, tokens: int, width: int, heads: int, inner_width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.join = (nn.Linear(width, width) for _ in range(4))
        self.spread = nn.Linear(width, heads)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, inner_width), nn.GELU(), nn.Linear(inner_width, width)
        )
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        place = torch.arange(tokens).float()
        self.register_buffer("squared_distance", (place - place[:, None]) ** 2, persistent=False)

    def forward(self, states: torch.Tensor) -> tuple[torch.Tensor, Associations]:
        """The next states, as (sequences, tokens, width), and the two associations."""
        query, key, value = (
            project(states).unflatten(2, (self.spread.out_features, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        series = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(dim=-1)
        sigma = prior_width(self.spread(states)).mT[..., None]
        prior = (self.squared_distance * (-0.5 / sigma**2)).softmax(dim=-1)
        states = self.norms[0](states + self.join((series @ value).transpose(1, 2).flatten(2)))
        return self.norms[1](states + self.feed_forward(states)), Associations(prior, series)


def prior_width(raw: torch.Tensor) -> torch.Tensor:
    """The prior's standard deviation, from about 1e-5 to 2 tokens.

    The original's code has this bound, and its paper does not.
    """
    raw = raw.to(torch.promote_types(raw.dtype, torch.float32))  # in bf16 the least would be 0
    return 3 ** (torch.sigmoid(5 * raw) + 1e-5) - 1


def symmetric_kl(prior: torch.Tensor, series: torch.Tensor, eps: float = 1e-4) -> torch.Tensor:
    """The symmetric Kullback-Leibler divergence of each pair of rows."""
    return ((prior - series) * ((prior + eps) / (series + eps)).log()).sum(dim=-1)
