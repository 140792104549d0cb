"""The phase in which some layers of an autoencoder learn to reconstruct, without labels."""

from collections.abc import Callable

import torch

from spallbench.models.autoencoders.stack import Stack
from spallbench.modules.descent import Descent
from spallbench.modules.means import Means
from spallbench.windows.batches import Batch


class Pretraining(Descent):
    """Only the `trained` layers reach the optimiser. It ends on its last epoch's weights."""

    feed = "unlabelled"

    def __init__(
        self,
        stack: Stack,
        inputs: Callable[[torch.Tensor], torch.Tensor],
        trained: range,
        epochs: int,
        learning_rate: float,
    ) -> None:
        super().__init__(epochs)
        self.stack, self.inputs, self.trained = stack, inputs, trained
        self.learning_rate, self._means = learning_rate, Means()
        whole = len(trained) == len(stack.layers)
        self.prefix = "pretrain/" if whole else f"pretrain_layer{trained.stop}/"

    def configure_optimizers(self) -> torch.optim.Optimizer:
        parameters = [p for index in self.trained for p in self.stack.layers[index].parameters()]
        return torch.optim.Adam(parameters, lr=self.learning_rate, fused=True)

    def loss(self, batch: Batch) -> torch.Tensor:
        return self._objective("train", batch)

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self._objective("val", batch)

    def on_validation_epoch_end(self) -> None:
        self.record_epoch(self._means.take())

    def status(self) -> str:
        return f"{super().status()}, error {self.history[-1]['val/reconstruction']:.3f}"

    def _objective(self, role: str, batch: Batch) -> torch.Tensor:
        objective, error = self.stack.losses(self.inputs(batch.signal), self.trained)
        self._means.add(role, {"loss": objective, "reconstruction": error}, len(batch.signal))
        return objective
