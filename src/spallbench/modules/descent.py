"""The phases that take gradient steps."""

from typing import Any

import torch

from spallbench.modules.family import Phase
from spallbench.windows.batches import Batch


class Descent(Phase):
    """Takes a step for each of the batches that the data module hands over together."""

    def loss(self, batch: Batch) -> torch.Tensor:
        raise NotImplementedError

    def step(self, optimizer: torch.optim.Optimizer, epochs_done: float) -> None:
        """`epochs_done` is a fraction, and counts this step."""
        optimizer.step()

    def training_step(self, together: Batch, index: int) -> None:
        loader: Any = self.trainer.train_dataloader
        (optimizer,), steps = self.trainer.optimizers, loader.steps
        for number, batch in enumerate(together.split(loader.size), index * loader.together + 1):
            loss = self.loss(batch)
            with torch.autocast(self.device.type, enabled=False):
                loss.backward()
                self.step(optimizer, self.current_epoch + number / steps)
            optimizer.zero_grad()
            torch.clear_autocast_cache()  # it holds copies of the weights from before the step
