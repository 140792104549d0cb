"""The LightningModule of every autoencoder."""

from typing import Any

import numpy as np
import torch
from torch import nn

from spallbench.building import Config
from spallbench.datamodule.batches import Batch, DataSummary
from spallbench.datamodule.windows import WindowDataModule
from spallbench.errors import InputError
from spallbench.figures.caption import Caption
from spallbench.models.autoencoders.autoencoder import Autoencoder
from spallbench.models.named_arrays import with_prefix
from spallbench.tasks.classification.classifier import Classifier, Losses
from spallbench.tasks.classification.pretraining import Pretraining
from spallbench.training.module import BearingModule

_EXAMPLES = "examples."


class AutoencoderClassifier(Classifier):
    """Pre-trains without labels when a fit starts, then learns from them as any classifier does.

    Parameters
    ----------
    network : an `Autoencoder`, or its config.
    pretrain_epochs : for each layer if `layerwise`, else for all at once. They come on top of
        the Trainer's epochs.
    freeze_encoder : whether only the head learns from the labels.
    joint_weight : of the autoencoder's loss, beside that of the labels.
    summary, options : as for `Classifier`.
    """

    def __init__(
        self,
        network: nn.Module | Config,
        summary: DataSummary | Config,
        pretrain_epochs: int = 20,
        layerwise: bool = True,
        freeze_encoder: bool = False,
        joint_weight: float = 0.0,
        **options: Any,
    ) -> None:
        super().__init__(network, summary, **options)
        if not isinstance(body := self.network.model, Autoencoder):
            raise InputError(
                f"{type(body).__name__} is not an Autoencoder. Set model.family=network."
            )
        self.pretrain_epochs, self.layerwise = pretrain_epochs, layerwise
        self.freeze_encoder, self.joint_weight = freeze_encoder, joint_weight
        self.remember(pretrain_epochs=pretrain_epochs, layerwise=layerwise)
        self.remember(freeze_encoder=freeze_encoder, joint_weight=joint_weight)
        self.pretrained = False
        self.examples: dict[str, np.ndarray] = {}  # for the figure

    @property
    def autoencoder(self) -> Autoencoder:
        model: Any = self.network.model
        return model

    def on_train_start(self) -> None:
        self.pretrain(self, "")

    def pretrain(self, owner: BearingModule, prefix: str) -> None:
        """Once, in the fit of `owner`: this module, or the ensemble that it belongs to."""
        stack, data = self.autoencoder.stack, getattr(owner.trainer, "datamodule", None)
        if isinstance(data, WindowDataModule) and not self.examples:
            examples = data.examples()
            inputs = self._inputs(examples.signal).detach().numpy()
            self.examples = {"label": np.asarray(examples.label), "input": inputs}
        if self.pretrain_epochs and not self.pretrained:
            every = range(len(stack.layers))
            for trained in [range(k, k + 1) for k in every] if self.layerwise else [every]:
                Pretraining(owner, stack, trained, self._inputs).run(self.pretrain_epochs, prefix)
            self.examples |= self._reconstructed("after pre-training")
        self.pretrained = True
        stack.requires_grad_(not self.freeze_encoder)

    def losses(self, batch: Batch, logits: torch.Tensor, features: torch.Tensor) -> Losses:
        losses = super().losses(batch, logits, features)
        if not self.joint_weight:
            return losses
        objective, error = self.autoencoder.stack.losses(self._inputs(batch.signal))
        total = losses["loss"] + self.joint_weight * objective
        return losses | {"loss": total, "reconstruction": error}

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        super().validation_step(batch, batch_idx)
        signal = self.as_batch(batch).signal
        _, error = self.autoencoder.stack.losses(self._inputs(signal))
        self.log_epoch("val", {"reconstruction": error}, len(signal))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        examples = {name: torch.tensor(values) for name, values in self.examples.items()}
        checkpoint["pretraining"] = {"done": self.pretrained, "examples": examples}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.pretrained, examples = checkpoint["pretraining"].values()
        self.examples = {name: values.cpu().numpy() for name, values in examples.items()}

    def state_arrays(self) -> dict[str, np.ndarray]:
        return super().state_arrays() | {_EXAMPLES + name: v for name, v in self.examples.items()}

    def load_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        super().load_arrays({key: v for key, v in arrays.items() if not key.startswith(_EXAMPLES)})
        self.pretrained, self.examples = True, with_prefix(_EXAMPLES, arrays)

    def figures(self, caption: Caption) -> dict[str, bytes]:
        from spallbench.figures.reconstruction import draw_reconstruction

        examples = dict(self.examples)
        # Without a joint loss the decoder stays behind, and would only hide the other curves.
        if self.joint_weight or not self.pretrain_epochs:
            examples |= self._reconstructed("after fine-tuning")
        return {"reconstruction": draw_reconstruction(examples, self.autoencoder.domain, caption)}

    def _inputs(self, windows: torch.Tensor) -> torch.Tensor:
        return self.autoencoder.inputs(self.network[0](windows))

    @torch.no_grad()
    def _reconstructed(self, stage: str) -> dict[str, np.ndarray]:
        if not self.examples:
            return {}
        stack = self.autoencoder.stack
        inputs = torch.from_numpy(self.examples["input"]).to(next(stack.parameters()))
        return {stage: stack.reconstruct(inputs).cpu().numpy()}
