"""The form that every built-in classifier network has."""

import torch
from torch import nn


class Network(nn.Module):
    """A classifier in two parts: `network(x)` is `network.head(network.features(x))`.

    Parameters
    ----------
    features
        Maps windows of (batch, channels, window) to (batch, n_features).
    head
        Maps those features to (batch, n_classes) logits.
    """

    def __init__(self, features: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.features, self.head = features, head

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(windows))
