"""One fold: fit or reuse, predict, score."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import torch

from spallbench.figures.caption import Caption
from spallbench.modules.family import Family, Row
from spallbench.runs.families import build_module
from spallbench.runs.fit_store import Fit, fit_hash, load_fit, stored_or_new
from spallbench.runs.folder import fit_folder
from spallbench.runs.hardware import Hardware
from spallbench.runs.mirror import Mirror
from spallbench.runs.probe import gives_same_outputs, take_probe
from spallbench.runs.training import predict, train
from spallbench.splits.planning import Fold, describe_roles
from spallbench.windows.datamodule import WindowDataModule

log = logging.getLogger(__name__)

_VERBS = {"train": "Trains", "val": "validates", "test": "tests"}


class FoldOutcome(NamedTuple):
    record: dict[str, Any]  # its entry under `folds` in result.json
    tables: dict[str, pl.DataFrame]  # by name; `predictions` has a row for each test window
    figures: dict[str, bytes]  # PNG files, by name


class FoldJob(ABC):
    def __init__(self, fold: Fold, windows: WindowDataModule, hardware: Hardware) -> None:
        self.fold, self.number, self.windows, self.hardware = fold, fold.number, windows, hardware

    @cached_property
    def unfitted(self) -> Family:
        return build_module(self.windows.settings, self.windows)

    def run(self, identity: dict[str, Any], mirror: Mirror, numbered: bool) -> FoldOutcome:
        counts = self._window_counts()
        log.info(
            "%s: %s.",
            f"Fold {self.number} windows" if numbered else "Windows",
            self.describe_windows(counts),
        )
        if roles := describe_roles(self.fold.roles, self.fold.held_out):
            log.info("%s.", "; ".join(f"{_VERBS[role]} on {own}" for role, own in roles.items()))
        module, fit, reused = self.fit(identity, partial(mirror.log_row, self.number))
        started = time.perf_counter()
        outputs = predict(module, self.hardware, self.windows.predict_dataloader())
        timing = {"fit_seconds": fit.seconds, "predict_seconds": time.perf_counter() - started}
        scores, tables, figures = self.score(module, outputs)
        record = {
            "fold": self.number,
            **scores,
            "windows": counts,
            "audit": self.fold.audit._asdict(),
            "held_out": self.fold.held_out,
            "roles": self.fold.roles,
            **fit.facts,
            "fit_reused": reused,
            "threads": fit.threads,
            "timing": timing,
        }
        suffix = f"_fold{self.number}" * numbered
        return FoldOutcome(record, tables, {name + suffix: png for name, png in figures.items()})

    def fit(
        self, identity: dict[str, Any], on_row: Callable[[Row], None]
    ) -> tuple[Family, Fit, bool]:
        """The fitted module, its record, and whether that was reused. Reads no test window."""
        module = self.unfitted
        del self.unfitted

        def fitted(checkpoints: Path) -> Fit:
            fit = train(module, self.windows, self.hardware, on_row, checkpoints)
            return fit._replace(probe=take_probe(module, self.windows))

        output_dir = Path(self.windows.settings.output_dir)
        fit, reused = stored_or_new(output_dir, identity, self.number, fitted)
        if reused:
            log.info("Reusing the fit %s.", fit_hash(identity))
            module.restore(fit.weights)
            for row in fit.history:
                on_row(row)
        return module, fit, reused

    def finds_stale(self, identity: dict[str, Any]) -> bool:
        """Whether a fit is stored that no longer gives its own validation outputs."""
        settings = self.windows.settings
        fit = load_fit(fit_folder(Path(settings.output_dir), fit_hash(identity), self.number))
        if not fit:
            return False
        with torch.random.fork_rng(devices=[]):
            module = build_module(settings, self.windows)
        try:
            module.restore(fit.weights)
        except (RuntimeError, KeyError):
            return True
        return not gives_same_outputs(module, self.windows, fit.probe)

    @abstractmethod
    def describe_windows(self, counts: dict[str, Any]) -> str: ...

    @abstractmethod
    def score(self, module: Any, outputs: np.ndarray) -> FoldOutcome:
        """From the module's outputs for the test windows."""

    @abstractmethod
    def summarise(self, records: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """This kind of task's part of result.json, from the records of all the job's folds."""

    def caption(self) -> Caption:
        settings, catalog = self.windows.settings, self.windows.catalog
        title = (
            f"{settings.model.name} on {settings.data.name}" + " (simulated)" * settings.simulated
        )
        return Caption(title, catalog.classes, catalog.fs)

    def prediction_table(self, predicted: pl.Series, scores: np.ndarray) -> pl.DataFrame:
        catalog, test = self.windows.catalog, self.windows.test
        return catalog.recordings[test.row].select(
            pl.lit(self.number).alias("fold"),
            "recording",
            "bearing",
            (pl.Series(test.first) / pl.col("fs")).alias("start"),
            "label",
            predicted=predicted,
            scores=pl.Series(scores).arr.to_list(),
            simulated=pl.lit(self.windows.settings.simulated),
        )

    def _window_counts(self) -> dict[str, Any]:
        catalog, counts = self.windows.catalog, self.windows.counts()
        return {
            **{role: int(per_class.sum()) for role, per_class in counts.items()},
            "seconds": self.windows.length / catalog.fs,
            "per_class": {
                name: {role: int(per_class[index]) for role, per_class in counts.items()}
                for index, name in enumerate(catalog.classes)
            },
        }
