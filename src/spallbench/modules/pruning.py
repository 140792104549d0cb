"""Magnitude pruning, and fine-tuning that keeps the pruned weights at zero."""

import numpy as np
import torch
from torch import nn

from spallbench.modules.classifier import Classifier
from spallbench.settings import TrainerSettings

_FEWEST_WEIGHTS = 4096  # a smaller layer, such as the first, costs much accuracy and saves nothing


@torch.no_grad()
def prune(network: nn.Module, share: float) -> None:
    """Zeroes that share of each large kernel and matrix, smallest first."""
    for weights in _prunable(network):
        if count := int(share * weights.numel()):
            sizes = weights.abs()
            weights[sizes <= sizes.flatten().kthvalue(count).values] = 0


class PrunedClassifier(Classifier):
    """PyTorch's own pruning works through hooks, which layers that borrow weights never call."""

    def __init__(self, network: nn.Module, recipe: TrainerSettings, counts: np.ndarray) -> None:
        super().__init__(network, recipe, counts)
        self._zeros = [weights == 0 for weights in _prunable(network)]

    def on_train_start(self) -> None:
        self._zeros = [zeros.to(self.device) for zeros in self._zeros]

    @torch.no_grad()
    def step(self, optimizer: torch.optim.Optimizer, epochs_done: float) -> None:
        super().step(optimizer, epochs_done)
        for weights, zeros in zip(_prunable(self.network), self._zeros, strict=True):
            weights.masked_fill_(zeros, 0)


def _prunable(network: nn.Module) -> list[nn.Parameter]:
    return [w for w in network.parameters() if w.ndim > 1 and w.numel() >= _FEWEST_WEIGHTS]
