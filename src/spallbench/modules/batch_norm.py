"""BatchNorm statistics that fit the present weights."""

from collections.abc import Iterable

import torch
from torch import nn

_BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d)


def batch_norms(network: nn.Module) -> list[nn.BatchNorm1d | nn.BatchNorm2d | nn.BatchNorm3d]:
    return [module for module in network.modules() if isinstance(module, _BATCH_NORMS)]


@torch.no_grad()
def remeasure_batch_norm(network: nn.Module, batches: Iterable[torch.Tensor]) -> None:
    """Replace the running statistics by the mean over `batches`, with dropout off.

    Running averages trail the weights and include dropout's variance. Either can cost a network
    that has learnt its task ten points in validation. The network is left in evaluation mode.
    """
    network.eval()
    momenta = {norm: norm.momentum for norm in batch_norms(network)}
    if not momenta:
        return
    for norm in momenta:
        norm.reset_running_stats()
        norm.train()
    for count, batch in enumerate(batches, start=1):
        for norm in momenta:
            norm.momentum = 1 / count  # None would do the same, but reads a counter from the GPU
        network(batch)
    for norm, momentum in momenta.items():
        norm.momentum = momentum
        norm.eval()
