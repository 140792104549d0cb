"""The LightningModule of the networks that learn from labels."""

import math
from collections import deque
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from spallbench.modules.batch_norm import remeasure_batch_norm
from spallbench.modules.network_family import NetworkFamily
from spallbench.modules.schedule import WarmupPlateau
from spallbench.scoring.classification import accuracies, confusion_matrix
from spallbench.settings import TrainerSettings
from spallbench.windows.batches import Batch

Outcome = tuple[torch.Tensor, torch.Tensor]  # logits and labels
_BATCH_NORM_WINDOWS = 512


class Classifier(NetworkFamily):
    """Trains `network` with Adam and ends on the weights of its best validation epoch.

    Best means the highest balanced accuracy, then the lowest loss. `history` has a row per epoch.
    """

    class_weights: torch.Tensor
    best_outcome: Outcome  # on validation

    def __init__(self, network: nn.Module, recipe: TrainerSettings, counts: np.ndarray) -> None:
        """`counts` holds the number of training windows of each class in an epoch."""
        super().__init__(network, recipe.max_epochs)
        warmup_epochs = recipe.warmup * recipe.max_epochs
        self.schedule = WarmupPlateau(
            recipe.learning_rate, warmup_epochs, recipe.plateau_epochs, recipe.plateau_factor
        )
        balanced = counts.sum() / (len(counts) * np.maximum(counts, 1))
        weights = balanced if recipe.class_weights else np.ones(len(counts))
        self.register_buffer("class_weights", torch.tensor(weights).float(), persistent=False)
        self.best_epoch = 0
        self._best_rank = (-math.inf, -math.inf)
        self._best_weights: dict[str, torch.Tensor] = {}
        self._outcomes: dict[str, list[Outcome]] = {"train": [], "val": []}
        self._latest_signals: deque[torch.Tensor] = deque()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=self.schedule.base_rate, fused=True)

    def step(self, optimizer: torch.optim.Optimizer, epochs_done: float) -> None:
        optimizer.param_groups[0]["lr"] = self.schedule.rate(epochs_done)
        optimizer.step()

    def loss(self, batch: Batch) -> torch.Tensor:
        self._latest_signals.append(batch.signal)
        if (len(self._latest_signals) - 1) * len(batch.signal) >= _BATCH_NORM_WINDOWS:
            self._latest_signals.popleft()
        logits, labels = self._observe("train", batch)
        return functional.cross_entropy(logits, labels, self.class_weights)

    def on_validation_epoch_start(self) -> None:
        with self.trainer.precision_plugin.forward_context():
            remeasure_batch_norm(self.network, self._latest_signals)
        self._latest_signals.clear()

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self._observe("val", batch)

    def on_validation_epoch_end(self) -> None:
        training, validation = self._take_outcome("train"), self._take_outcome("val")
        row = {
            "learning_rate": self.trainer.optimizers[0].param_groups[0]["lr"],
            **self._summarise("train", *training),
            **self._summarise("val", *validation),
            **self.more_scores(),
        }
        self.record_epoch(row)
        self.schedule.end_epoch(self.current_epoch, row["val/loss"])
        if (rank := (row["val/balanced_accuracy"], -row["val/loss"])) > self._best_rank:
            self._best_rank, self.best_outcome = rank, validation
            self.best_epoch = len(self.history)
            self._best_weights = {k: v.clone() for k, v in self.network.state_dict().items()}

    def more_scores(self) -> dict[str, float]:
        """What a subclass adds to the epoch's row."""
        return {}

    def on_train_end(self) -> None:
        self.network.load_state_dict(self._best_weights)

    def memory(self) -> dict[str, Any]:
        best = ("best_epoch", "best_outcome", "_best_rank", "_best_weights")
        own = {name: getattr(self, name) for name in best}
        return super().memory() | own | {"schedule": asdict(self.schedule)}

    def recall(self, memory: dict[str, Any]) -> None:
        super().recall(memory | {"schedule": WarmupPlateau(**memory["schedule"])})

    def status(self) -> str:
        return f"{super().status()}, validation {self.history[-1]['val/balanced_accuracy']:.1%}"

    def facts(self) -> dict[str, Any]:
        return {"best_epoch": self.best_epoch, "val_balanced_accuracy": self._best_rank[0]}

    def _observe(self, role: str, batch: Batch) -> Outcome:
        assert batch.label is not None
        logits = self.network(batch.signal).float()
        self._outcomes[role].append((logits.detach(), batch.label))
        return logits, batch.label

    def _take_outcome(self, role: str) -> Outcome:
        batches, self._outcomes[role] = self._outcomes[role], []
        logits, labels = (torch.cat(parts).cpu() for parts in zip(*batches, strict=True))
        return logits, labels

    def _summarise(self, role: str, logits: torch.Tensor, labels: torch.Tensor) -> dict[str, float]:
        scores = {
            "loss": functional.cross_entropy(logits, labels, self.class_weights.cpu()).item(),
            **accuracies(confusion_matrix(labels.numpy(), logits.numpy())),
        }
        return {f"{role}/{name}": value for name, value in scores.items()}
