"""Learning from a teacher's answers too (Hinton, Vinyals and Dean 2015)."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from spallbench.datamodule.batches import Batch
from spallbench.tasks.classification.classifier import Classifier, Losses


class Teacher(nn.Module):
    """Answers for a longer window with the mean logits of its pieces of `window` samples."""

    def __init__(self, network: nn.Module, window: int) -> None:
        super().__init__()
        self.network, self.window = network, window

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        pieces = windows.unfold(-1, self.window, self.window).transpose(1, 2)
        return self.network(pieces.flatten(0, 1)).unflatten(0, pieces.shape[:2]).mean(dim=1)


class Distillation(Classifier):
    """A classifier whose loss is partly its distance from a teacher.

    Parameters
    ----------
    teacher : gives logits for the same windows.
    temperature : softens both networks' answers.
    teacher_weight : the teacher's share of the loss.
    options : as for `Classifier`.
    """

    def __init__(
        self, teacher: nn.Module, temperature: float, teacher_weight: float, **options: Any
    ) -> None:
        super().__init__(**options)
        self.remember(temperature=temperature, teacher_weight=teacher_weight)
        self.temperature, self.teacher_weight = temperature, teacher_weight
        # In a list, it is neither trained, stored nor measured anew with the student.
        self._teacher = [teacher.requires_grad_(False).eval()]

    def losses(self, batch: Batch, logits: torch.Tensor, features: torch.Tensor) -> Losses:
        losses, answers = super().losses(batch, logits, features), self._teacher[0].to(self.device)
        on_teacher = distillation_loss(logits, answers(batch.signal).float(), self.temperature)
        return losses | {"loss": torch.lerp(losses["loss"], on_teacher, self.teacher_weight)}


def distillation_loss(
    student: torch.Tensor, teacher: torch.Tensor, temperature: float
) -> torch.Tensor:
    """The KL divergence between the teacher's and the student's softened answers.

    The square of the temperature keeps the gradient's size as it softens the answers.
    """
    given, wanted = ((logits / temperature).log_softmax(dim=1) for logits in (student, teacher))
    return temperature**2 * functional.kl_div(given, wanted, reduction="batchmean", log_target=True)
