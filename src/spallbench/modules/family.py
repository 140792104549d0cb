"""What a job needs of a model family's LightningModule."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from pytorch_lightning import LightningModule

from spallbench.windows.datamodule import Feed

Row = dict[str, float]  # a point of some curves; the first key is their axis, such as `epoch`


class Phase(LightningModule):
    """What one call of `Trainer.fit` trains."""

    feed: Feed = "labelled"

    def __init__(self, epochs: int) -> None:
        super().__init__()
        self.epochs = epochs
        self.history: list[Row] = []

    def progress(self) -> str:
        """A few words for the progress bar, after an epoch."""
        return f"epoch {self.current_epoch + 1}/{self.epochs}"


class Family(Phase, ABC):
    """A whole model, which is fitted in phases, stored as arrays, and predicts."""

    def phases(self) -> Iterator[Phase]:
        """Each is fitted before the next is asked for."""
        yield self

    def parameter_count(self) -> int | None:
        return None

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """What the fit adds to its fold's entry in result.json."""

    @abstractmethod
    def arrays(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def restore(self, arrays: dict[str, np.ndarray]) -> None: ...
