"""A fit's curves: whatever is logged, as one row for each epoch."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.loggers import Logger

from spallbench.errors import InputError

Row = dict[str, float]  # a point of some curves; the first key is their axis, such as `epoch`
SELECTION = "val/selection"  # ranks a classifier's epochs, and is no curve


class History(Checkpoint):
    """Gathers the values that were logged in each epoch, and hands the row to `on_row`.

    It is a `Checkpoint` so that Lightning calls it after everything that logs. `prefix` is put
    before each name.
    """

    def __init__(self, on_row: Callable[[Row], None], prefix: str = "") -> None:
        self.on_row, self.prefix, self.rows = on_row, prefix, list[Row]()
        self.pending: dict[str, Any] = {}  # what went straight to the logger
        self._validated = False

    def add(self, row: Row) -> None:
        self.rows.append(row)
        self.on_row(row)

    def on_before_optimizer_step(self, trainer: Trainer, module: Any, optimizer: Any) -> None:
        if getattr(module, "takes_steps", True):
            self.pending["learning_rate"] = optimizer.param_groups[0]["lr"]

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._validated = not trainer.sanity_checking

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        stale = trainer.enable_validation and not self._validated
        logged = {
            name: float(value)
            for name, value in (self.pending | trainer.callback_metrics).items()
            if name not in (SELECTION, "epoch", "step")
            and not (stale and name.startswith("val"))
            and getattr(value, "ndim", 0) == 0
        }
        self.pending, self._validated = {}, False
        if not all(math.isfinite(v) for name, v in logged.items() if name.endswith("loss")):
            raise InputError(
                f"Training diverged in epoch {trainer.current_epoch + 1}: the loss is not finite. "
                "Lower trainer.learning_rate."
            )
        row = {"epoch": trainer.current_epoch + 1, **logged}
        self.add({self.prefix + name: v for name, v in row.items() if math.isfinite(v)})

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for row in state_dict["rows"]:
            self.add(row)


class HistoryLogger(Logger):
    """The Trainer's logger in a job. Values join the history, which a reused fit replays.

    Everything else, such as `experiment`, is that of `logger`.
    """

    def __init__(self, history: History, logger: Logger, folder: str) -> None:
        self._history, self._logger, self._folder = history, logger, folder

    @property
    def name(self) -> str:
        return ""

    @property
    def version(self) -> str:
        return ""

    @property
    def save_dir(self) -> str:
        return self._folder

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The job has logged its settings."""

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        if is_own_axis(next(iter(metrics), "")):
            self._history.add(dict(metrics))
        else:
            self._history.pending |= metrics

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._logger, name)


def is_own_axis(name: str) -> bool:
    """Whether a row that starts with this name is of another stage than the fit's epochs."""
    return name.endswith(("/epoch", "half_step"))


def log_stage_row(module: LightningModule, row: Row) -> None:
    """Logs a row of such a stage, as of pre-training or of a solver's iterations."""
    for logger in module.loggers:
        logger.log_metrics(row, step=int(next(iter(row.values()))))
