"""What watches a fit."""

from collections.abc import Callable
from typing import Any

from pytorch_lightning import Callback, Trainer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn


class HistoryRelay(Callback):
    """Hands on each new row of a phase's history."""

    def __init__(self, receive: Callable[[dict[str, float]], None], relayed: int) -> None:
        self.receive, self.relayed = receive, relayed

    def on_train_epoch_end(self, trainer: Trainer, phase: Any) -> None:
        for row in phase.curves()[self.relayed :]:
            self.receive(row)
        self.relayed = len(phase.history)


class FitProgress(Callback):
    """One bar for each phase. In a log file it leaves a single line."""

    def on_train_start(self, trainer: Trainer, phase: Any) -> None:
        self.bar = Progress(
            TextColumn("  {task.description}"),
            BarColumn(bar_width=24),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            refresh_per_second=4,
        )
        done = trainer.current_epoch * int(trainer.num_training_batches)
        self.task = self.bar.add_task("starting", True, trainer.estimated_stepping_batches, done)
        self.bar.start()

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.bar.advance(self.task)

    def on_train_epoch_end(self, trainer: Trainer, phase: Any) -> None:
        self.bar.update(self.task, description=phase.status())

    def on_train_end(self, *_: Any, **__: Any) -> None:
        if hasattr(self, "bar"):
            self.bar.stop()

    on_exception = on_train_end
