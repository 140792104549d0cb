"""Fitting and predicting through Lightning."""

import logging
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.warnings import PossibleUserWarning
from torch import nn

from spallbench.errors import InputError
from spallbench.models.scaling import WindowScaling
from spallbench.modules.classifier import Classifier
from spallbench.runs.allocator import keep_freed_memory
from spallbench.runs.building import build
from spallbench.runs.callbacks import EpochRelay, FitProgress
from spallbench.runs.fit_store import Fit
from spallbench.runs.hardware import Hardware
from spallbench.settings import Settings
from spallbench.windows.datamodule import WindowDataModule


def build_module(settings: Settings, windows: WindowDataModule) -> Classifier:
    """Seeds PyTorch too, so that a fit does not depend on the jobs before it."""
    torch.manual_seed(settings.seed)
    channels, classes = len(windows.catalog.samples), len(windows.catalog.classes)
    model = build(
        "model",
        settings.model,
        in_channels=channels,
        window=settings.model.window,
        n_classes=classes,
    )
    _check_output(model, settings, torch.randn(2, channels, settings.model.window), classes)
    scaling = WindowScaling() if settings.model.scaling == "window" else nn.Identity()
    network = nn.Sequential()
    network.add_module("scaling", scaling)
    network.add_module("model", model)
    return Classifier(network, settings.trainer, windows.counts()["train"])


def train(
    module: Classifier,
    windows: WindowDataModule,
    hardware: Hardware,
    on_epoch: Callable[[dict[str, float]], None],
) -> Fit:
    recipe = windows.settings.trainer
    callbacks: list[Callback] = [EpochRelay(on_epoch)]
    if recipe.enable_progress_bar:
        callbacks.append(FitProgress())
    started = time.perf_counter()
    trainer = _trainer(hardware, max_epochs=recipe.max_epochs, callbacks=callbacks)
    with _exit_on_signal(trainer):
        trainer.fit(module, windows)
    weights = {name: value.cpu().numpy() for name, value in module.network.state_dict().items()}
    return Fit(
        weights,
        module.history,
        module.best_epoch,
        time.perf_counter() - started,
        torch.get_num_threads(),
    )


def predict(
    module: Classifier, fit: Fit, windows: WindowDataModule, hardware: Hardware
) -> np.ndarray:
    """Class probabilities for every test window."""
    module.network.load_state_dict({name: torch.tensor(v) for name, v in fit.weights.items()})
    trainer = _trainer(hardware)
    with _exit_on_signal(trainer):
        batches: Any = trainer.predict(module, datamodule=windows)
    return torch.cat(batches).numpy()


def _check_output(
    model: nn.Module, settings: Settings, example: torch.Tensor, classes: int
) -> None:
    name = settings.model.target
    try:
        with torch.no_grad():
            shape = tuple(model.eval()(example).shape)
    except (RuntimeError, ValueError, TypeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{name} gives no logits for a batch of shape {tuple(example.shape)}: {error}. "
            "Check the model.* settings."
        ) from error
    if shape != (len(example), classes):
        raise InputError(
            f"{name} turns a batch of shape {tuple(example.shape)} into {shape}. "
            f"It must return one logit per class: {(len(example), classes)}."
        )
    model.train()


@contextmanager
def _exit_on_signal(trainer: Trainer) -> Iterator[None]:
    """Lightning exits with 0 on SIGTERM, or ignores it while predicting."""
    try:
        yield
    except SystemExit as stop:
        number = signal.SIGTERM if trainer.received_sigterm else signal.SIGINT
        raise SystemExit(128 + number) from stop
    if trainer.received_sigterm:
        raise SystemExit(128 + signal.SIGTERM)


def _trainer(hardware: Hardware, **options: Any) -> Trainer:
    keep_freed_memory()
    for library in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(library).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", message=".*LeafSpec")
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    return Trainer(
        accelerator=hardware.device,
        devices=1,
        precision=hardware.precision,
        # CPU kernels are repeatable as they are, and the flag would slow them.
        deterministic="warn" if hardware.device == "cuda" else False,
        # One process for each job; otherwise Lightning looks for a cluster to join.
        plugins=[LightningEnvironment()],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
        reload_dataloaders_every_n_epochs=1,
        **options,
    )
