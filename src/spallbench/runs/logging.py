"""A job's Lightning logger, which gets copies of its curves and scores."""

from pathlib import Path
from typing import Any

from pytorch_lightning import loggers

from spallbench.building import build, find_target, wanted_by
from spallbench.errors import InputError
from spallbench.settings import Settings
from spallbench.store.folder import StoredRun, run_name
from spallbench.training.history import Row
from spallbench.training.trainers import quiet_lightning
from spallbench.training.wandb import Records, WandbLogger


class JobLog:
    """What a job tells the logger that `logger=` names. The run folder stays the record.

    Parameters
    ----------
    settings : the job's.
    sweep : the name of its sweep, which groups the runs in W&B.
    """

    def __init__(self, settings: Settings, sweep: str | None = None) -> None:
        self.settings = settings
        self.logger = _logger(settings, run_name(settings), sweep)
        # These keep columns, and not only curves of numbers.
        self._has_columns = isinstance(self.logger, loggers.CSVLogger | WandbLogger)

    def start(self) -> None:
        with quiet_lightning():
            self.logger.log_hyperparams(self.settings.model_dump())

    def log_row(self, fold: int, row: Row) -> None:
        """For each row of the history, also of a reused fit."""
        if self._has_columns:
            values = {"simulated": self.settings.simulated, "fold": fold, **row}
        else:
            values = {(f"fold{fold}/{name}" if fold else name): v for name, v in row.items()}
        self.logger.log_metrics(values, step=int(next(iter(row.values()))))

    def log_run(self, run: StoredRun, tables: dict[str, Records]) -> None:
        """The test scores; for W&B also the audit, the figures and `tables`."""
        result = run.result
        scores = {f"test/{name}": value for name, value in run.metrics.items()}
        if isinstance(self.logger, WandbLogger):
            self.logger.log_figures(sorted(run.folder.glob("*.png")))
            audit = {f"audit/{name}": value for name, value in result["audit"].items()}
            facts = {"parameters": result["parameters"], "fit": result["fit"]}
            facts["saw_test_inputs"] = result["saw_test_inputs"]
            self.logger.log_tables(tables, scores | audit | facts)
        elif self._has_columns:
            self.logger.log_metrics({"simulated": self.settings.simulated, **scores}, step=0)
        else:
            numbers = {name: v for name, v in scores.items() if isinstance(v, int | float)}
            self.logger.log_metrics(numbers, step=0)

    def finish(self, succeeded: bool) -> None:
        self.logger.finalize("success" if succeeded else "failed")
        if isinstance(self.logger, WandbLogger):
            self.logger.finish(succeeded)
        elif isinstance(self.logger, loggers.WandbLogger):  # or the next job would join this run
            self.logger.experiment.finish(exit_code=int(not succeeded))


def log_sweep(
    settings: Settings, sweep: str, tables: dict[str, Records], figures: list[Path]
) -> None:
    """Logs a sweep's tables and figures as one more W&B run. Other loggers get nothing."""
    if find_target("logger", settings.logger) is WandbLogger:
        logger: Any = _logger(settings, sweep, sweep, job_type="report")
        logger.log_tables({f"tables/{name}": table for name, table in tables.items()}, {})
        logger.log_figures(figures)
        logger.finish(succeeded=True)


def _logger(settings: Settings, name: str, sweep: str | None, **more: Any) -> loggers.Logger:
    config, kind = settings.logger.config, find_target("logger", settings.logger)
    if not (isinstance(kind, type) and issubclass(kind, loggers.Logger)):
        raise InputError(f"{config['_target_']} is not a Lightning logger. Check logger._target_.")
    if issubclass(kind, loggers.WandbLogger):
        config = {key: value for key, value in config.items() if value is not None}
        more |= {
            "name": name,
            "group": sweep,
            "tags": ["simulated"] if settings.simulated else None,
        }
    else:  # as in csv/<run>/
        more |= {"name": kind.__name__.removesuffix("Logger").lower(), "version": name}
    return build(
        "logger", config, **wanted_by("logger", config, save_dir=settings.output_dir, **more)
    )
