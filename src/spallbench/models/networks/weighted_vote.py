"""Several classifiers as one."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn


class WeightedVote(nn.Module):
    """The weighted mean of the members' probabilities, as logits."""

    weights: torch.Tensor

    def __init__(self, members: Mapping[str, nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleDict(members)
        self.register_buffer("weights", torch.full([len(members)], 1 / len(members)))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.combine([member(windows) for member in self.members.values()])

    def combine(self, logits: Sequence[torch.Tensor]) -> torch.Tensor:
        votes = torch.stack(list(logits), dim=-1).float().log_softmax(dim=1)
        return (votes + self.weights.to(votes.device).log()).logsumexp(dim=-1)
