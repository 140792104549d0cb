"""Batches, and the loaders that make them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch

from spallbench.windows.placement import Windows


class Batch(NamedTuple):
    signal: torch.Tensor  # (batch, channels, window)
    label: torch.Tensor | None  # withheld for test windows
    shaft_hz: torch.Tensor  # (batch, channels); NaN where unknown
    orders: torch.Tensor  # (batch, channels, 4), as in FaultOrders; NaN where unknown

    def split(self, size: int) -> Iterator["Batch"]:
        for part in slices(len(self.signal), size):
            label = None if self.label is None else self.label[part]
            yield Batch(self.signal[part], label, self.shaft_hz[part], self.orders[part])


@dataclass(frozen=True)
class Batches:
    """Yields `together` batches of `size` windows as one, which `Batch.split` takes apart."""

    windows: Windows
    size: int
    together: int
    make: Callable[[Windows], Batch]

    @property
    def steps(self) -> int:
        return len(slices(len(self.windows.row), self.size))

    def __len__(self) -> int:
        return -(-self.steps // self.together)

    def __iter__(self) -> Iterator[Batch]:
        for part in slices(len(self.windows.row), self.size * self.together):
            yield self.make(self.windows.take(part))


def slices(count: int, size: int) -> list[slice]:
    """BatchNorm cannot train on one window, so a lone last one joins the batch before it."""
    starts = range(0, max(count - 1, 1), size)
    return [slice(*ends) for ends in zip(starts, [*starts[1:], count], strict=True)]
