"""What a job needs of a model family's LightningModule."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule

from spallbench.errors import InputError
from spallbench.figures.caption import Caption
from spallbench.windows.epochs import Feed

Row = dict[str, float]  # a point of some curves; the first key is their axis, such as `epoch`


class Phase(LightningModule):
    """What one call of `Trainer.fit` trains."""

    feed: Feed = "labelled"
    prefix = ""  # of its curves' names

    def __init__(self, epochs: int) -> None:
        super().__init__()
        self.epochs, self.automatic_optimization = epochs, False
        self.history: list[Row] = []

    def configure_optimizers(self) -> Any:
        """None, for a phase that takes no gradient steps."""

    def record_epoch(self, scores: Row) -> None:
        if not all(map(math.isfinite, scores.values())):
            raise InputError(
                f"Training diverged in epoch {self.current_epoch + 1}: the loss is not finite. "
                "Lower trainer.learning_rate."
            )
        self.history.append({"epoch": self.current_epoch + 1, **scores})

    def memory(self) -> dict[str, Any]:
        """What later epochs need beside the weights, as tensors and plain values."""
        return {"history": self.history}

    def recall(self, memory: dict[str, Any]) -> None:
        vars(self).update(memory)

    def curves(self) -> list[Row]:
        """The history, under names and on an axis that no other phase has."""
        return [{self.prefix + name: value for name, value in row.items()} for row in self.history]

    def status(self) -> str:
        """A few words for the progress bar, after an epoch."""
        return f"{self.prefix.replace('/', ' ')}epoch {self.current_epoch + 1}/{self.epochs}"


class Family(Phase, ABC):
    """A whole model, which is fitted in phases, stored as arrays, and predicts."""

    def phases(self) -> Iterator[Phase]:
        """Each is fitted before the next is asked for."""
        yield self

    def parameter_count(self) -> int | None:
        return None

    def hidden_layers(self, signal: torch.Tensor) -> dict[str, torch.Tensor]:
        """What the model computes between these windows and its scores, batch first."""
        return {}

    def figures(self, caption: Caption) -> dict[str, bytes]:
        """PNG files for the run folder, by name. Called after predicting."""
        return {}

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """What the fit adds to its fold's entry in result.json."""

    @abstractmethod
    def arrays(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def restore(self, arrays: dict[str, np.ndarray]) -> None: ...
