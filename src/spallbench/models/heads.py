"""A classifier's last layer, and the features that it sees."""

import torch
from torch import nn

from spallbench.models.networks.weighted_vote import WeightedVote


def heads_of(network: nn.Module) -> list[nn.Module]:
    """Its `.head`, or without one its last `nn.Linear`. An ensemble has one for each member."""
    for module in network.modules():
        if isinstance(module, WeightedVote):
            return [head for member in module.members.values() for head in heads_of(member)]
        if isinstance(head := getattr(module, "head", None), nn.Module):
            return [head]
    dense: list[nn.Module] = [m for m in network.modules() if isinstance(m, nn.Linear)]
    return dense[-1:]


def logits_and_features(
    network: nn.Module, windows: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The network's output, and the input of its head as (batch, features), from one pass.

    For a network with no head, the features are the logits.
    """
    seen: list[torch.Tensor] = []
    hooks = [
        head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].flatten(1)))
        for head in heads_of(network)
    ]
    try:
        logits = network(windows)
    finally:
        for hook in hooks:
            hook.remove()
    return logits, torch.cat(seen or [logits], dim=1)
