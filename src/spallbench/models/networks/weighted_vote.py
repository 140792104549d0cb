"""Several classifiers as one."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn

from spallbench.models.fast.tensors import at_least_float32


class WeightedVote(nn.Module):
    """An ensemble: the logarithm of the weighted mean of its members' probabilities.

    `features` gives the members' logits side by side, as (batch, n_classes * n_members), and
    `head` is the vote. `weights` starts out equal.

    Parameters
    ----------
    members
        Classifier networks by name, which take the same windows.
    """

    def __init__(self, members: Mapping[str, nn.Module]) -> None:
        super().__init__()
        # The head comes first, since stored fits list the vote's weights before the members'.
        self.head = _Vote(len(members))
        self.features = _MemberLogits(members)

    @property
    def members(self) -> nn.ModuleDict:
        return self.features

    @property
    def weights(self) -> torch.Tensor:
        return self.head.weights

    @weights.setter
    def weights(self, weights: torch.Tensor) -> None:
        self.head.weights = weights

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(windows))

    def combine(self, logits: Sequence[torch.Tensor]) -> torch.Tensor:
        """The vote on each member's (batch, n_classes) logits, in the members' order."""
        return self.head(_side_by_side(logits))


class _MemberLogits(nn.ModuleDict):
    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return _side_by_side([member(windows) for member in self.values()])


class _Vote(nn.Module):
    weights: torch.Tensor

    def __init__(self, n_members: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.full([n_members], 1 / n_members))

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        votes = at_least_float32(logits).unflatten(1, (-1, len(self.weights))).log_softmax(dim=1)
        return (votes + self.weights.to(votes.device).log()).logsumexp(dim=-1)


def _side_by_side(logits: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.stack(list(logits), dim=-1).flatten(1)
