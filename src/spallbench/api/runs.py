"""`Run`, `load_run` and `results`."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from spallbench.api.host import ConfigDirs, as_a_guest
from spallbench.building import config_for
from spallbench.errors import InputError
from spallbench.report.collecting import collect
from spallbench.report.evidence import histories
from spallbench.settings import Settings, flatten, parse_settings
from spallbench.store.finished import FinishedFold, fold_numbers, open_fold, open_run
from spallbench.store.folder import StoredRun, defining_settings, read_table


@dataclass(frozen=True)
class Run(StoredRun):
    """A finished job.

    Attributes
    ----------
    folder : its run folder, which is whole in itself and can be copied.
    metrics : the test scores, averaged over the folds.
    config, result : its settings and `result.json`, as dicts.
    model : the fitted model, windows in and scores out. With several folds, use `model_of`.
    """

    config_dir: ConfigDirs = field(default=None, repr=False, compare=False)
    network: Any = field(default=None, repr=False, compare=False)  # given to `load_run`

    @cached_property
    def model(self) -> Any:
        return self.model_of(None)

    @property
    def classes(self) -> list[str]:
        """In the order of a classifier's outputs."""
        return self.result["classes"]

    @property
    def predictions(self) -> pl.DataFrame:
        """A row for each test window."""
        if (table := read_table(self, "predictions")) is None:
            raise InputError(f"predictions.parquet in {self.folder} is missing or damaged.")
        return table

    @property
    def history(self) -> pl.DataFrame:
        """What was logged, with a row for each fold and epoch."""
        by_fold = zip(fold_numbers(self), histories(self), strict=False)
        rows = [{"fold": fold, **row} for fold, own in by_fold for row in own]
        return pl.DataFrame(rows, infer_schema_length=None)

    def model_of(self, fold: int | None) -> Any:
        """That fold's model on the CPU, in evaluation mode, with its scaling of windows.

        It is a plain `nn.Module` from (n, channels, window) to a classifier's logits or a
        detector's evidence, or an estimator with `predict` and `predict_proba`.
        """
        from spallbench.runs.modules import restored_module

        with as_a_guest(self.config_dir):
            model = restored_module(self.finished(fold, "run.model_of(fold), with fold=")).model
        return model.eval() if hasattr(model, "eval") else model

    def finished(
        self, fold: int | None, option: str = "fold=", settings: Settings | None = None
    ) -> FinishedFold:
        """One fold with its weights."""
        settings = settings or parse_settings(self.config)
        if self.network is not None:
            given = config_for(self.network, f"{self.folder.name}-{id(self.network)}")
            changes = {"target": given["_target_"], "key": given["key"]}
            settings = settings.model_copy(
                update={"model": settings.model.model_copy(update=changes)}
            )
        return open_fold(self, fold, option, settings)


def load_run(path: str | PathLike, *, model: Any = None, config_dir: ConfigDirs = None) -> Run:
    """A run from its folder, wherever that has been copied. Its data are not needed.

    Parameters
    ----------
    path : the run folder.
    model : if the run's model was given as an object, a new object of that kind for its weights.
    config_dir : the folder with the code of your own model or task.

    Examples
    --------
    >>> run = load_run("out/runs/cwru-wdcnn-time-seed0-1a2b3c4d5e")  # doctest: +SKIP
    >>> run.model(windows).argmax(dim=1)  # doctest: +SKIP
    """
    return as_run(open_run(Path(path)), config_dir, model)


def results(*folders: str | PathLike) -> pl.DataFrame:
    """A Polars data frame with a row for each run under these folders.

    Its columns are `model`, `data`, `split`, `seed` and `simulated`, each metric, the audit, the
    `fit_seconds`, the `folder`, and every setting under its dotted name. Superseded, failed and
    skipped jobs are left out. `.to_pandas()` converts it.

    Parameters
    ----------
    folders : output folders or run folders. By default `multirun_outputs`.

    Examples
    --------
    >>> results("out").group_by("model").agg(pl.mean("balanced_accuracy"))  # doctest: +SKIP
    """
    rows = []
    for run in collect(
        [Path(folder).expanduser() for folder in folders or ["multirun_outputs"]]
    ).runs:
        result: Any = run.result
        row = {key: result[key] for key in ("model", "data", "split", "seed", "simulated", "task")}
        row |= run.metrics | result["audit"] | result["timing"] | {"folder": str(run.folder)}
        row |= {key: result[key] for key in ("parameters", "data_fingerprint", "code")}
        settings = flatten(defining_settings(run.config))
        rows.append(row | {key: value for key, value in settings.items() if key not in row})
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame({name: _column([row.get(name) for row in rows]) for name in names})


def as_run(
    run: StoredRun | str | PathLike, config_dir: ConfigDirs = None, model: Any = None
) -> Run:
    """From a run or its folder."""
    if isinstance(run, Run) and config_dir is None:
        return run
    stored = run if isinstance(run, StoredRun) else open_run(Path(run))
    network = getattr(stored, "network", None) if model is None else model
    return Run(stored.folder, stored.config, stored.result, config_dir, network)


def _column(values: list[Any]) -> pl.Series:
    """Lists, and settings that are numbers in some runs and words in others, become text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {int, float} or kinds in ({bool}, {str}):
        return pl.Series(values, strict=False)
    return pl.Series([None if value is None else str(value) for value in values])
