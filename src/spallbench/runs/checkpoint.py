"""The state of a phase after its latest epoch, from which a killed fit goes on."""

import logging
import time
from io import BytesIO
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer

from spallbench.modules.family import Phase
from spallbench.storage import replace_bytes

log = logging.getLogger(__name__)

# Between two checkpoints. A large network's take longer to write, so they come less often.
_SECONDS_APART, _PARAMETERS_PER_SECOND = 1.0, 500_000


class Checkpoint(Callback):
    """A resumed phase ends on the same weights as an unbroken one."""

    def __init__(self, file: Path | None, phase: Phase, device: str) -> None:
        """Without a file, it only keeps the time."""
        self.file, self.phase, self.device = file, phase, device
        self.stored = _load(file) if file else {}
        self.epochs_done: int = self.stored.get("epochs", 0)
        size = sum(parameter.numel() for parameter in phase.parameters())
        self._apart = _SECONDS_APART * (1 + size / _PARAMETERS_PER_SECOND)
        self._saved_at = time.perf_counter()
        self._started = self._saved_at - self.stored.get("seconds", 0)
        if self.stored:
            phase.load_state_dict(self.stored["weights"])
            phase.recall(self.stored["memory"])
            self._restore_chance()
            log.info("Resuming after %sepoch %d.", phase.prefix.replace("/", " "), self.epochs_done)

    @property
    def seconds(self) -> float:
        """Spent on the phase, in this process and in those before it."""
        return time.perf_counter() - self._started

    def setup(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        epochs: Any = trainer.fit_loop.epoch_progress.current
        epochs.ready = epochs.started = epochs.processed = epochs.completed = self.epochs_done

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        if self.stored:
            for optimizer, state in zip(trainer.optimizers, self.stored["optimizers"], strict=True):
                optimizer.load_state_dict(state)
            self._restore_chance()

    def on_train_epoch_end(self, trainer: Trainer, *_: Any) -> None:
        done = trainer.current_epoch + 1
        if done < self.phase.epochs and time.perf_counter() - self._saved_at > self._apart:
            self._save(done, [optimizer.state_dict() for optimizer in trainer.optimizers])

    def finish(self) -> None:
        # A phase of one epoch may hold what no tensor can, such as an estimator.
        if self.phase.epochs > 1:
            self._save(self.phase.epochs, [])

    def _save(self, epochs: int, optimizers: list[dict[str, Any]]) -> None:
        if not self.file:
            return
        state = {
            "epochs": epochs,
            "seconds": self.seconds,
            "weights": self.phase.state_dict(),
            "memory": self.phase.memory(),
            "optimizers": optimizers,
            "chance": {
                "cpu": torch.get_rng_state(),
                self.device: self._generators().get_rng_state(),
            },
        }
        self.file.parent.mkdir(parents=True, exist_ok=True)
        # Through memory, since PyTorch's writer hides a full disk behind an error of its own.
        torch.save(state, content := BytesIO())
        replace_bytes(self.file, content.getvalue())
        self._saved_at = time.perf_counter()

    def _restore_chance(self) -> None:
        torch.set_rng_state(self.stored["chance"]["cpu"])
        self._generators().set_rng_state(self.stored["chance"][self.device])

    def _generators(self) -> Any:
        return torch if self.device == "cpu" else torch.get_device_module(self.device)


def _load(file: Path) -> dict[str, Any]:
    """Empty if the file is absent or damaged."""
    try:
        return dict(torch.load(file, map_location="cpu", weights_only=True))
    except (OSError, EOFError, RuntimeError, UnpicklingError):
        return {}
