"""Several networks or autoencoders, fitted one after the other, that vote."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch

from spallbench.figures.caption import Caption
from spallbench.models.named_arrays import with_prefix
from spallbench.models.networks.weighted_vote import WeightedVote
from spallbench.modules.classifier import Classifier
from spallbench.modules.family import Phase
from spallbench.modules.network_family import NetworkFamily
from spallbench.scoring.classification import accuracies, confusion_matrix


class Ensemble(NetworkFamily):
    """Each member's vote weighs as much as its balanced accuracy on validation."""

    network: WeightedVote

    def __init__(self, vote: WeightedVote, members: Mapping[str, Classifier]) -> None:
        super().__init__(vote, epochs=0)
        self.members = members

    def phases(self) -> Iterator[Phase]:
        for name, member in self.members.items():
            for phase in member.phases():
                phase.prefix = f"{name}/{phase.prefix}"
                yield phase
        scores = torch.tensor([m.facts()["val_balanced_accuracy"] for m in self.members.values()])
        self.network.weights = (scores + 1e-9) / (scores + 1e-9).sum()

    def facts(self) -> dict[str, Any]:
        logits, labels = zip(
            *(member.best_outcome for member in self.members.values()), strict=True
        )
        confusion = confusion_matrix(labels[0].numpy(), self.network.combine(logits).numpy())
        return {
            "val_balanced_accuracy": accuracies(confusion)["balanced_accuracy"],
            "members": {name: member.facts() for name, member in self.members.items()},
        }

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.network.weights.cpu().numpy()} | {
            f"{name}/{key}": value
            for name, member in self.members.items()
            for key, value in member.arrays().items()
        }

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self.network.weights = torch.tensor(arrays["weights"])
        for name, member in self.members.items():
            member.restore(with_prefix(f"{name}/", arrays))

    def figures(self, caption: Caption) -> dict[str, bytes]:
        return {
            f"{kind}_{name}": figure
            for name, member in self.members.items()
            for kind, figure in member.figures(
                caption._replace(title=f"{caption.title}: {name}")
            ).items()
        }
