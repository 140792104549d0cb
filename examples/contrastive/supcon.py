"""Cross-entropy with a supervised contrastive loss (Khosla et al. 2020), as a method.

spallbench train --config-dir examples/contrastive -m model=wdcnn method=none,supcon
"""

import torch
from torch import nn
from torch.nn import functional


class SupervisedContrastive(nn.Module):
    """Draws the features of a class together, and pushes the classes apart.

    spallbench fills in `n_features` and `class_weights`, since the constructor asks for them.
    """

    def __init__(
        self, n_features: int, class_weights: torch.Tensor, weight: float, temperature: float
    ) -> None:
        super().__init__()
        self.projection = nn.Sequential(nn.Linear(n_features, 64), nn.ReLU(), nn.Linear(64, 32))
        self.cross_entropy = nn.CrossEntropyLoss(class_weights)
        self.weight, self.temperature = weight, temperature

    def forward(
        self, logits: torch.Tensor, features: torch.Tensor, labels: torch.Tensor
    ) -> dict[str, torch.Tensor]:
        """`loss` is minimised. Every value is logged, as `train/<name>`."""
        contrastive = contrastive_loss(self.projection(features).float(), labels, self.temperature)
        loss = self.cross_entropy(logits, labels) + self.weight * contrastive
        return {"loss": loss, "contrastive": contrastive}


def contrastive_loss(
    points: torch.Tensor, labels: torch.Tensor, temperature: float
) -> torch.Tensor:
    """The mean over the windows that have another of their class in the batch."""
    points = functional.normalize(points, dim=1)
    itself = torch.eye(len(points), dtype=torch.bool, device=points.device)
    similarity = (points @ points.T / temperature).float().masked_fill(itself, -torch.inf)
    log_shares = similarity.log_softmax(dim=1).masked_fill(itself, 0)
    partners = (labels[:, None] == labels) & ~itself
    each = -(log_shares * partners).sum(dim=1) / partners.sum(dim=1).clamp_min(1)
    return each.sum() / partners.any(dim=1).sum().clamp_min(1)
