"""A classifier that also learns from a teacher's answers (Hinton, Vinyals and Dean 2015)."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from spallbench.modules.classifier import Classifier
from spallbench.settings import TrainerSettings, TransferSettings
from spallbench.windows.batches import Batch


class Teacher(nn.Module):
    """Answers for a longer window with the mean logits of its pieces."""

    def __init__(self, network: nn.Module, window: int) -> None:
        super().__init__()
        self.network, self.window = network, window

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        pieces = windows.unfold(-1, self.window, self.window).transpose(1, 2)
        return self.network(pieces.flatten(0, 1)).unflatten(0, pieces.shape[:2]).mean(dim=1)


class Distillation(Classifier):
    def __init__(
        self,
        network: nn.Module,
        recipe: TrainerSettings,
        counts: np.ndarray,
        teacher: nn.Module,
        plan: TransferSettings,
    ) -> None:
        super().__init__(network, recipe, counts)
        self.teacher, self.plan = teacher.requires_grad_(False), plan

    def loss(self, batch: Batch) -> torch.Tensor:
        on_labels = super().loss(batch)
        on_teacher = distillation_loss(
            self._logits, self.teacher.eval()(batch.signal).float(), self.plan.temperature
        )
        return torch.lerp(on_labels, on_teacher, self.plan.teacher_weight)

    def _observe(self, role: str, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        self._logits, labels = super()._observe(role, batch)
        return self._logits, labels


def distillation_loss(
    student: torch.Tensor, teacher: torch.Tensor, temperature: float
) -> torch.Tensor:
    """The square of the temperature keeps the gradient's size as it softens the answers."""
    own, wanted = ((logits / temperature).log_softmax(dim=1) for logits in (student, teacher))
    return temperature**2 * functional.kl_div(own, wanted, reduction="batchmean", log_target=True)
