"""Magnitude pruning, and fine-tuning that keeps the pruned weights at zero."""

from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import nn

_FEWEST_WEIGHTS = 4096  # a smaller layer, such as the first, costs much accuracy and saves nothing


@torch.no_grad()
def prune(network: nn.Module, share: float) -> None:
    """Zeroes that share of each large kernel and matrix, smallest first."""
    for weights in _prunable(network):
        if count := int(share * weights.numel()):
            sizes = weights.abs()
            weights[sizes <= sizes.flatten().kthvalue(count).values] = 0


class KeepPruned(Callback):
    """Holds the weights that are zero when training starts at zero.

    PyTorch's own pruning works through hooks, which would turn the fast CPU paths off.
    """

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._zeros = [weights == 0 for weights in _prunable(module)]

    @torch.no_grad()
    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        for weights, zeros in zip(_prunable(module), self._zeros, strict=True):
            weights.masked_fill_(zeros, 0)


def _prunable(network: nn.Module) -> list[nn.Parameter]:
    return [w for w in network.parameters() if w.ndim > 1 and w.numel() >= _FEWEST_WEIGHTS]
