"""The LightningModule of the detectors, which learn from healthy windows alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from spallbench.models.detectors.anomaly_transformer import AnomalyTransformer
from spallbench.models.detectors.detector import Detector, Signals
from spallbench.modules.family import Phase
from spallbench.modules.means import Means
from spallbench.modules.network_family import NetworkFamily
from spallbench.settings import TrainerSettings
from spallbench.settings.models import DetectorSettings
from spallbench.windows.batches import Batch


class Detection(NetworkFamily):
    """Measures the healthy features, then trains for a fixed number of epochs.

    The calibration windows are watched for the curves, but choose nothing: scores that had picked
    the checkpoint would give too low a threshold.
    """

    network: Detector
    feed = "unlabelled"

    def __init__(self, detector: Detector, plan: DetectorSettings, recipe: TrainerSettings) -> None:
        super().__init__(detector, recipe.max_epochs)
        self.plan, self.learning_rate, self._means = plan, recipe.learning_rate, Means()

    def phases(self) -> Iterator[Phase]:
        yield Measuring(self.network)
        if self.plan.trained and self.parameter_count():
            yield self

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=self.learning_rate, fused=True)

    def loss(self, batch: Batch) -> torch.Tensor:
        crops = batch.signal.unfold(-1, self.network.crop, 1)
        starts = torch.randint(crops.shape[2], [len(crops)], device=self.device)
        chosen = crops.transpose(1, 2)[torch.arange(len(crops), device=self.device), starts]
        return self._losses("train", batch._replace(signal=chosen))

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self._losses("val", batch._replace(signal=batch.signal[..., : self.network.crop]))

    def on_validation_epoch_end(self) -> None:
        self.record_epoch(self._means.take())

    def predict_step(self, batch: Batch, batch_idx: int) -> torch.Tensor:
        return (
            self.network.score(self.network(signals_of(batch)), **self.plan.scoring).cpu().double()
        )

    def facts(self) -> dict[str, Any]:
        error = self.history[-1].get("val/reconstruction") if self.history else None
        return {**self.network.facts(), "val_reconstruction": error}

    @torch.no_grad()
    def associations(self, batch: Batch) -> np.ndarray | None:
        """(windows, prior and series, tokens, tokens) of each window's first sequence, if any."""
        if not isinstance(self.network, AnomalyTransformer):
            return None
        _, by_layer = self.network.attend(self.network(signals_of(batch))[:, : self.network.length])
        return torch.stack([torch.stack(pair, dim=1) for pair in by_layer]).mean(dim=(0, 3)).numpy()

    def _losses(self, role: str, batch: Batch) -> torch.Tensor:
        losses = self.network.losses(self.network(signals_of(batch)))
        self._means.add(role, losses, len(batch.signal))
        return losses["loss"]


class Measuring(Phase):
    """Sets a detector's mean and deviation of each feature, from each training sample once."""

    feed = "whole"

    def __init__(self, detector: Detector) -> None:
        super().__init__(epochs=1)
        self.detector = detector
        self._sums = torch.zeros(3, len(detector.mean), dtype=torch.float64)

    @torch.no_grad()
    def training_step(self, batch: Batch, batch_idx: int) -> None:
        features = self.detector.features(signals_of(batch)).flatten(0, 1).cpu().double()
        self._sums += torch.stack([(features**power).sum(dim=0) for power in range(3)])

    def on_train_end(self) -> None:
        _, mean, mean_square = self._sums / self._sums[0]
        deviation = (mean_square - mean**2).clamp_min(0).sqrt()
        self.detector.mean.copy_(mean)
        self.detector.deviation.copy_(deviation.clamp_min(1e-6 * deviation.mean()).clamp_min(1e-30))

    def status(self) -> str:
        return "healthy level measured"


def signals_of(batch: Batch) -> Signals:
    return Signals(batch.signal, batch.shaft_hz, batch.orders)
