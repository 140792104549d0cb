"""Means over an epoch's batches."""

from collections import defaultdict

import torch


class Means:
    """Keeps its sums on the device, so that no step waits for the host."""

    def __init__(self) -> None:
        self._sums: dict[str, torch.Tensor | float] = defaultdict(float)
        self._counts: dict[str, int] = defaultdict(int)

    def add(self, role: str, values: dict[str, torch.Tensor], count: int) -> None:
        for name, value in values.items():
            self._sums[f"{role}/{name}"] += count * value.detach().float()
            self._counts[f"{role}/{name}"] += count

    def take(self) -> dict[str, float]:
        """The means since the last call."""
        return {
            name: float(self._sums.pop(name)) / self._counts.pop(name) for name in [*self._sums]
        }
