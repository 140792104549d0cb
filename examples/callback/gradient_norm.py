"""A callback of your own, whose curve appears in W&B and in the dashboard.

spallbench train --config-dir examples/callback model=wdcnn callbacks=gradient_norm
"""

import torch
from pytorch_lightning import Callback, LightningModule, Trainer


class GradientNorm(Callback):
    """Logs each epoch's mean length of the gradient."""

    def on_before_optimizer_step(
        self, trainer: Trainer, module: LightningModule, optimizer: torch.optim.Optimizer
    ) -> None:
        gradients = [p.grad for p in module.parameters() if p.grad is not None]
        norm = torch.nn.utils.get_total_norm(gradients)
        module.log("train/gradient_norm", norm, on_step=False, on_epoch=True, batch_size=1)
