"""A task of your own: how severe is the fault? Its metric is an error, so lower is better.

spallbench train --config-dir examples/severity -m task=severity model=wdcnn,cnn1d
"""

from typing import Any

import numpy as np
import torch
from torch import nn
from torchmetrics import MeanSquaredError

import spallbench as sb
from spallbench.building import build
from spallbench.tasks.recipe import recipe_of


class Regressor(sb.BearingModule):
    """Any network, with a single output."""

    def __init__(self, network: nn.Module, summary: Any, **recipe: Any) -> None:
        super().__init__(summary, **recipe)
        self.network, self.rmse = network, MeanSquaredError(squared=False)

    def training_step(self, batch: Any, batch_idx: int) -> torch.Tensor:
        windows, severity = batch
        loss = nn.functional.mse_loss(self(windows)[:, 0].float(), severity)
        self.log("train/loss", loss, on_step=False, on_epoch=True)
        return loss

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        windows, severity = batch
        self.rmse.update(self(windows)[:, 0].float(), severity)
        self.log("val/rmse", self.rmse)

    def predict_step(self, batch: Any, batch_idx: int) -> torch.Tensor:
        return self(batch.signal).float().cpu()


class Severity(sb.Task):
    """From 0 for a healthy bearing to 1 for the data set's worst fault."""

    name = "severity"
    metrics = (sb.Metric("rmse", "RMSE", higher_is_better=False, unit=""),)
    monitor = ("val/rmse", "min")

    def targets(self, catalog: Any, spans: Any) -> np.ndarray:
        by_recording = catalog.signals.unique("recording", keep="first", maintain_order=True)
        return by_recording["severity"].fill_null(0).to_numpy().astype(np.float32)

    def make_module(self, settings: Any, summary: Any) -> Regressor:
        sizes = {"in_channels": summary.channels, "window": summary.window, "n_classes": 1}
        return Regressor(build("model", settings.model, **sizes), summary, **recipe_of(settings))

    def compute_metrics(self, targets: np.ndarray, outputs: np.ndarray) -> dict[str, float]:
        return {"rmse": np.sqrt(np.mean((outputs[:, 0] - targets) ** 2))}
