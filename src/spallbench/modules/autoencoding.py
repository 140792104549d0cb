"""The LightningModule of every autoencoder."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import nn

from spallbench.figures.caption import Caption
from spallbench.models.autoencoders.autoencoder import Autoencoder
from spallbench.models.named_arrays import with_prefix
from spallbench.modules.classifier import Classifier
from spallbench.modules.family import Phase
from spallbench.modules.means import Means
from spallbench.modules.pretraining import Pretraining
from spallbench.settings import TrainerSettings
from spallbench.settings.models import AutoencoderSettings
from spallbench.windows.batches import Batch

_EXAMPLES = "examples."


class Autoencoding(Classifier):
    """Pre-trains without labels, then learns from them as any classifier does."""

    network: nn.Sequential

    def __init__(
        self,
        network: nn.Sequential,
        plan: AutoencoderSettings,
        recipe: TrainerSettings,
        counts: np.ndarray,
        examples: Batch,
    ) -> None:
        """`network` is the scaling and an `Autoencoder`. `examples` are the windows to draw."""
        super().__init__(network, recipe, counts)
        self.plan, self.learning_rate = plan, recipe.learning_rate
        self._means = Means()
        with torch.no_grad():
            inputs = self._inputs(examples.signal).numpy()
        self.examples = {"label": np.asarray(examples.label), "input": inputs}

    @property
    def autoencoder(self) -> Autoencoder:
        model: Any = self.network.model
        return model

    def phases(self) -> Iterator[Phase]:
        stack, plan = self.autoencoder.stack, self.plan
        if plan.pretrain_epochs:
            everything = range(len(stack.layers))
            for trained in (
                [range(k, k + 1) for k in everything] if plan.layerwise else [everything]
            ):
                yield Pretraining(
                    stack, self._inputs, trained, plan.pretrain_epochs, self.learning_rate
                )
            self._reconstruct_examples("after pre-training")
        stack.requires_grad_(not plan.freeze_encoder)
        yield self
        # Without a joint loss the decoder stays behind, and would only hide the other curves.
        if plan.joint_weight or not plan.pretrain_epochs:
            self._reconstruct_examples("after fine-tuning")

    def loss(self, batch: Batch) -> torch.Tensor:
        loss = super().loss(batch)
        if not self.plan.joint_weight:
            return loss
        return loss + self.plan.joint_weight * self._reconstruction("train", batch)

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        super().validation_step(batch, batch_idx)
        self._reconstruction("val", batch)

    def more_scores(self) -> dict[str, float]:
        return self._means.take()

    def arrays(self) -> dict[str, np.ndarray]:
        return super().arrays() | {_EXAMPLES + name: v for name, v in self.examples.items()}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        super().restore({key: v for key, v in arrays.items() if not key.startswith(_EXAMPLES)})
        self.examples = with_prefix(_EXAMPLES, arrays)

    def figures(self, caption: Caption) -> dict[str, bytes]:
        from spallbench.figures.reconstruction import draw_reconstruction

        return {
            "reconstruction": draw_reconstruction(self.examples, self.autoencoder.domain, caption)
        }

    def _inputs(self, windows: torch.Tensor) -> torch.Tensor:
        return self.autoencoder.inputs(self.network[0](windows))

    def _reconstruction(self, role: str, batch: Batch) -> torch.Tensor:
        objective, error = self.autoencoder.stack.losses(self._inputs(batch.signal))
        self._means.add(role, {"reconstruction": error}, len(batch.signal))
        return objective

    @torch.no_grad()
    def _reconstruct_examples(self, stage: str) -> None:
        inputs = torch.from_numpy(self.examples["input"])
        self.examples[stage] = self.autoencoder.stack.reconstruct(inputs).numpy()
