"""A job's progress bar."""

from typing import Any

from pytorch_lightning import Callback, Trainer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from spallbench.training.history import Row


class FitProgress(Callback):
    """One bar for the whole fit. In a log file it leaves a single line.

    `score` names the logged fraction that it shows after each epoch.
    """

    def __init__(self, score: str | None) -> None:
        self.score, self._epochs = score, ""
        self._bar = Progress(
            TextColumn("  {task.description}"),
            BarColumn(bar_width=24),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("starting")

    def show(self, row: Row) -> None:
        axis, number = next(iter(row.items()))
        text = f"{axis.replace('/', ' ').replace('_', ' ')} {number:g}"
        if axis == "epoch":
            text = text + self._epochs if self._epochs else "fitted"
        if self.score in row:
            text += f", validation {row[self.score]:.1%}"
        self._bar.update(self._task, description=text)

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self._epochs = f"/{trainer.max_epochs}" if getattr(module, "takes_steps", True) else ""
        each = trainer.num_training_batches
        total, done = each * (trainer.max_epochs or 1), each * trainer.current_epoch
        self._bar.update(self._task, total=total, completed=done)
        self._bar.start()

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self._bar.advance(self._task)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self._bar.stop()

    on_exception = on_train_end
