"""What the families share that end as one `nn.Module`."""

import numpy as np
import torch
from torch import nn

from spallbench.modules.batch_norm import remeasure_batch_norm
from spallbench.modules.descent import Descent
from spallbench.modules.family import Family
from spallbench.modules.layer_outputs import layer_outputs
from spallbench.windows.batches import Batch, Batches


class NetworkFamily(Family, Descent):
    adapt_to: Batches | None = None  # for AdaBN: unlabelled test windows

    def __init__(self, network: nn.Module, epochs: int) -> None:
        super().__init__(epochs)
        self.network = network

    def on_predict_start(self) -> None:
        if self.adapt_to:
            signals = (batch.signal.to(self.device) for batch in self.adapt_to)
            with self.trainer.precision_plugin.forward_context():
                remeasure_batch_norm(self.network, signals)

    def predict_step(self, batch: Batch, batch_idx: int) -> torch.Tensor:
        # In float32, confident probabilities round to 1, and the ties would distort AUROC.
        return self.network(batch.signal).cpu().double().softmax(dim=1)

    def hidden_layers(self, signal: torch.Tensor) -> dict[str, torch.Tensor]:
        return layer_outputs(self.network, signal)

    def parameter_count(self) -> int:
        return sum(p.numel() for p in self.network.parameters() if p.requires_grad)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self.network.load_state_dict({name: torch.tensor(v) for name, v in arrays.items()})
