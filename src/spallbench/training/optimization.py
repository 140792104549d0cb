"""Optimisers and learning-rate schedules, from their configs."""

import inspect
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Trainer
from torch.optim import Optimizer
from torch.optim.lr_scheduler import CyclicLR, LRScheduler

from spallbench.building import Config, build, find_target, wanted_by

ADAM = {"_target_": "torch.optim.Adam", "lr": 0.001}
WARMUP_PLATEAU = {"_target_": f"{__name__}.WarmupPlateau"}


class WarmupPlateau(LRScheduler):
    """A linear warm-up by steps, then a cut whenever the validation loss has stopped falling.

    Parameters
    ----------
    steps_per_epoch, total_steps : the length of the fit.
    warmup : the share of the steps over which the rate rises.
    max_warmup_epochs : a limit on that, for a fit that is meant to be stopped early.
    plateau_epochs, plateau_factor : after so many epochs without a lower loss, the rate is
        multiplied by the factor.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        steps_per_epoch: float,
        total_steps: float,
        warmup: float = 0.2,
        max_warmup_epochs: float = 5,
        plateau_epochs: int = 3,
        plateau_factor: float = 0.5,
    ) -> None:
        lengths = (warmup * total_steps, max_warmup_epochs * steps_per_epoch)
        self.warmup_steps = min((n for n in lengths if 0 <= n < math.inf), default=0)
        self.plateau_epochs, self.plateau_factor = plateau_epochs, plateau_factor
        self.scale, self.lowest_loss, self.flat_epochs, self.epoch_start = 1.0, math.inf, 0, 0
        super().__init__(optimizer)

    def get_lr(self) -> list[Any]:
        rising = min(1, (self.last_epoch + 1) / self.warmup_steps) if self.warmup_steps else 1
        return [rate * self.scale * rising for rate in self.base_lrs]

    def end_epoch(self, val_loss: float) -> None:
        """Takes note of an epoch's validation loss."""
        if val_loss < self.lowest_loss:
            self.lowest_loss, self.flat_epochs = val_loss, 0
        elif self.epoch_start >= self.warmup_steps - 1e-6:
            self.flat_epochs += 1
        self.epoch_start = self.last_epoch
        if self.flat_epochs == self.plateau_epochs:
            self.scale, self.flat_epochs = self.scale * self.plateau_factor, 0
            for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=True):
                group["lr"] = rate


def optimizers_for(
    parameters: Iterable[torch.nn.Parameter],
    trainer: Trainer,
    optimizer: Config,
    scheduler: Config | None,
) -> Any:
    """What `configure_optimizers` returns.

    A scheduler's config may also hold Lightning's `interval`, `frequency` and `monitor`.
    """
    trained, kind, options = [*parameters], find_target("optimizer", optimizer), {}
    if kind in (torch.optim.Adam, torch.optim.AdamW):
        # Lightning refuses to clip the gradients of a fused optimiser in mixed precision.
        options = wanted_by("optimizer", optimizer, fused=not trainer.gradient_clip_val)
    if kind is torch.optim.LBFGS:  # which cannot flatten channels-last kernels
        for parameter in trained:
            parameter.data = parameter.data.contiguous()
    built = build("optimizer", optimizer, trained, **options)
    if not scheduler:
        return built
    schedule = find_target("scheduler", scheduler)
    by_step = schedule is CyclicLR or "total_steps" in inspect.signature(schedule).parameters
    plan = {"interval": "step" if by_step else "epoch", "frequency": 1, "monitor": "val/loss"}
    section = {key: v for key, v in scheduler.items() if key not in plan and v is not None}
    plan |= {key: scheduler[key] for key in plan.keys() & scheduler.keys()}
    total = trainer.estimated_stepping_batches  # which also sets the loader up
    each = trainer.num_training_batches / trainer.accumulate_grad_batches
    turns = total if plan["interval"] == "step" else np.ceil(total / np.ceil(each))
    lengths = wanted_by(
        "scheduler", section, total_steps=total, steps_per_epoch=each, T_max=float(turns)
    )
    made = build("scheduler", section, built, **lengths)
    return {"optimizer": built, "lr_scheduler": {"scheduler": made, **plan}}
