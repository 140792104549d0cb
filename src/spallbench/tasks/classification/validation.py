"""Scoring a user's own LightningModule on validation, as the built-in ones score themselves."""

from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer

from spallbench.tasks.classification.module import ClassificationModule
from spallbench.training.batch_norm import RemeasureBatchNorm
from spallbench.training.history import SELECTION


class ScoreValidation(RemeasureBatchNorm):
    """After each epoch, logs the validation scores of `scorer`, whose network is being trained.

    Parameters
    ----------
    scorer : the module that will predict.
    network : the part of it that takes the training batches.
    loader : the validation batches, as `scorer` takes them.
    """

    def __init__(self, scorer: ClassificationModule, network: torch.nn.Module, loader: Any) -> None:
        super().__init__()
        self.scorer, self.network, self.loader = scorer, network, loader
        self._logs_loss: bool | None = None

    def on_validation_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.remeasure(trainer, self.network)

    @torch.no_grad()
    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        modes = {layer: layer.training for layer in module.modules()}
        self.remeasure(trainer, self.network)
        self.scorer.to(module.device).eval()
        with trainer.precision_plugin.forward_context():
            for number, batch in enumerate(self.loader):
                self.scorer.validation_step(batch.to(module.device), number)
        for layer, training in modes.items():
            layer.training = training
        if self._logs_loss is None:  # the module's own is kept
            self._logs_loss = "val/loss" in trainer.callback_metrics
        for name, value in self.scorer.validation_scores().items():
            if not (name == "loss" and self._logs_loss):
                module.log(
                    f"val/{name}", value, logger=None if f"val/{name}" != SELECTION else False
                )
