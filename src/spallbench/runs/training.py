"""Fitting and predicting through Lightning."""

import logging
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from spallbench.modules.family import Family, Row
from spallbench.runs.callbacks import FitProgress, HistoryRelay
from spallbench.runs.checkpoint import Checkpoint
from spallbench.runs.fit_store import Fit
from spallbench.runs.hardware import Hardware
from spallbench.runs.memory import keep_freed_memory
from spallbench.runs.precision import true_precision
from spallbench.windows.batches import Batches
from spallbench.windows.datamodule import WindowDataModule


def train(
    module: Family,
    windows: WindowDataModule,
    hardware: Hardware,
    on_row: Callable[[Row], None],
    checkpoints: Path | None = None,
) -> Fit:
    """Goes on from what a killed fit left in the folder `checkpoints`."""
    seconds, history = 0.0, []
    for number, phase in enumerate(module.phases()):
        file = checkpoints / f"phase{number}.pt" if checkpoints else None
        checkpoint = Checkpoint(file, phase.train(), hardware.device)
        for row in phase.curves():
            on_row(row)
        if checkpoint.epochs_done < phase.epochs:
            callbacks: list[Callback] = [checkpoint, HistoryRelay(on_row, len(phase.history))]
            if windows.settings.trainer.enable_progress_bar:
                callbacks.append(FitProgress())
            trainer = _trainer(hardware, max_epochs=phase.epochs, callbacks=callbacks)
            windows.feed = phase.feed
            with _exit_on_signal(trainer), true_precision(phase, hardware.device):
                trainer.fit(phase, windows)
            if phase is not module:  # which is the last, and about to be stored as the fit
                checkpoint.finish()
        history += phase.curves()
        seconds += checkpoint.seconds
    return Fit(module.arrays(), history, module.facts(), seconds, torch.get_num_threads())


def predict(module: Family, hardware: Hardware, batches: Batches) -> np.ndarray:
    """A row for each window: a classifier's probabilities, or a detector's evidence."""
    trainer = _trainer(hardware)
    with _exit_on_signal(trainer), true_precision(module, hardware.device):
        outputs: Any = trainer.predict(module, batches)
    return torch.cat(outputs).numpy()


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
    warnings.filterwarnings(
        "ignore", message=".*(will run with no optimizer|have no `validation_step`)"
    )
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    return Trainer(
        accelerator=hardware.device,
        devices=[torch.cuda.current_device()] if hardware.device == "cuda" else 1,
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
