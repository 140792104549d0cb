"""What the families share that end as one `nn.Module` from windows to logits."""

from typing import Any

import numpy as np
import torch
from torch import nn

from spallbench.modules.batch_norm import remeasure_batch_norm
from spallbench.modules.family import Family
from spallbench.windows.datamodule import Batch


class NetworkFamily(Family):
    adabn = False

    def __init__(self, network: nn.Module, epochs: int) -> None:
        super().__init__(epochs)
        self.network = network

    def on_predict_start(self) -> None:
        if self.adabn:
            windows: Any = self.trainer.datamodule  # type: ignore[attr-defined]
            signals = (batch.signal.to(self.device) for batch in windows.shuffled_test_batches())
            with self.trainer.precision_plugin.forward_context():
                remeasure_batch_norm(self.network, signals)

    def predict_step(self, batch: Batch, batch_idx: int) -> torch.Tensor:
        # In float32, confident probabilities round to 1, and the ties would distort AUROC.
        return self.network(batch.signal).cpu().double().softmax(dim=1)

    def parameter_count(self) -> int:
        return sum(p.numel() for p in self.network.parameters() if p.requires_grad)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self.network.load_state_dict({name: torch.tensor(v) for name, v in arrays.items()})
