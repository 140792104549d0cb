"""The stage in which some layers of an autoencoder learn to reconstruct, without labels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from pytorch_lightning import LightningModule

from spallbench.errors import InputError
from spallbench.models.autoencoders.stack import Stack
from spallbench.training.history import History, log_stage_row
from spallbench.training.module import BearingModule
from spallbench.training.optimization import optimizers_for
from spallbench.training.trainers import bare_trainer, quiet_lightning


class Pretraining(LightningModule):
    """Trains the `trained` layers of a stack, and ends on its last epoch's weights.

    Parameters
    ----------
    owner : the module that is being fitted, whose data, optimiser and loggers it uses.
    stack, trained : the layers.
    inputs : from windows to what the stack reconstructs.
    """

    def __init__(
        self,
        owner: BearingModule,
        stack: Stack,
        trained: range,
        inputs: Callable[[torch.Tensor], torch.Tensor],
    ) -> None:
        super().__init__()
        self.stack, self.trained, self.inputs = stack, trained, inputs
        self._owner = [owner]  # in a list, so that it is no submodule

    def run(self, epochs: int, prefix: str) -> None:
        """Fits with its own Trainer, inside the owner's fit. `prefix` starts its logged names."""
        (owner,) = self._owner
        outer, device = owner.trainer, owner.device
        if outer.world_size > 1:
            raise InputError(
                "Pre-training runs on one device. Set pretrain_epochs=0, or devices=1."
            )
        whole = len(self.trained) == len(self.stack.layers)
        stage = "pretrain/" if whole else f"pretrain_layer{self.trained.stop}/"
        with quiet_lightning():
            bare_trainer(
                accelerator=device.type,
                devices=[device.index] if device.type == "cuda" else 1,
                precision=outer.precision,
                max_epochs=epochs,
                limit_train_batches=outer.limit_train_batches,
                gradient_clip_val=outer.gradient_clip_val,
                gradient_clip_algorithm=outer.gradient_clip_algorithm,
                callbacks=[History(partial(log_stage_row, owner), prefix + stage)],
                enable_checkpointing=True,  # History counts as one, and none is written
            ).fit(self, owner.training_loader("unlabelled"), outer.val_dataloaders)
        self.to(device)

    def configure_optimizers(self) -> Any:
        parameters = [p for index in self.trained for p in self.stack.layers[index].parameters()]
        return optimizers_for(parameters, self.trainer, self._owner[0].optimizer_config, None)

    def training_step(self, batch: Any, batch_idx: int) -> torch.Tensor:
        return self._objective("train", batch)

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        self._objective("val", batch)

    def _objective(self, role: str, batch: Any) -> torch.Tensor:
        signal = self._owner[0].as_batch(batch).signal
        objective, error = self.stack.losses(self.inputs(signal), self.trained)
        values = {f"{role}/loss": objective, f"{role}/reconstruction": error}
        self.log_dict(values, on_step=False, on_epoch=True, batch_size=len(signal))
        return objective
