"""The learning rate over a fit."""

import math
from dataclasses import dataclass


@dataclass
class WarmupPlateau:
    """A linear warm-up, then a cut whenever the validation loss has not fallen for a while.

    The warm-up scales the base rate and never the current one, so it does not compound.
    """

    base_rate: float
    warmup_epochs: float
    plateau_epochs: int
    plateau_factor: float
    lowest_loss: float = math.inf
    flat_epochs: int = 0

    def rate(self, epochs_done: float) -> float:
        """The rate for the step that ends after `epochs_done`, a fraction of epochs."""
        return self.base_rate * min(
            1, epochs_done / self.warmup_epochs if self.warmup_epochs else 1
        )

    def end_epoch(self, epoch: int, val_loss: float) -> None:
        if val_loss < self.lowest_loss:
            self.lowest_loss, self.flat_epochs = val_loss, 0
        elif epoch >= self.warmup_epochs:
            self.flat_epochs += 1
        if self.flat_epochs == self.plateau_epochs:
            self.base_rate *= self.plateau_factor
            self.flat_epochs = 0
