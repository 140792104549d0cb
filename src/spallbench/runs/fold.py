"""One fold: fit or reuse, predict, score."""

import logging
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from spallbench.figures.caption import Caption
from spallbench.runs.families import build_module
from spallbench.runs.fit_store import stored_or_new
from spallbench.runs.hardware import Hardware
from spallbench.runs.identity import fit_hash
from spallbench.runs.mirror import Mirror
from spallbench.runs.training import predict, train
from spallbench.scoring.classification import confusion_matrix, overall_metrics
from spallbench.splits.planning import Fold
from spallbench.windows.datamodule import WindowDataModule

log = logging.getLogger(__name__)


class FoldOutcome(NamedTuple):
    record: dict[str, Any]  # its entry under `folds` in result.json
    predictions: pl.DataFrame
    figures: dict[str, bytes]  # by file name


class FoldJob:
    def __init__(self, fold: Fold, windows: WindowDataModule) -> None:
        self.fold, self.number, self.windows = fold, fold.number, windows

    def run(
        self, identity: dict[str, Any], hardware: Hardware, mirror: Mirror, numbered: bool
    ) -> FoldOutcome:
        windows, settings = self.windows, self.windows.settings
        counts = self._window_counts()
        log.info(
            "%s: %s training per epoch, %s validation, %s test.",
            f"Fold {self.number} windows" if numbered else "Windows",
            *(f"{counts[role]:,}" for role in ("train", "val", "test")),
        )
        module = build_module(settings, windows)
        on_row = partial(mirror.log_row, self.number)
        fit, reused = stored_or_new(
            Path(settings.output_dir),
            identity,
            self.number,
            lambda: train(module, windows, hardware, on_row),
        )
        if reused:
            log.info("Reusing the fit %s.", fit_hash(identity))
            module.restore(fit.weights)
            for row in fit.history:
                on_row(row)

        started = time.perf_counter()
        probabilities = predict(module, windows, hardware)
        timing = {"fit_seconds": fit.seconds, "predict_seconds": time.perf_counter() - started}
        labels = windows.labels(windows.test)
        record = {
            "fold": self.number,
            "metrics": overall_metrics(labels, probabilities),
            "confusion_matrix": confusion_matrix(labels, probabilities).tolist(),
            "windows": counts,
            "audit": self.fold.audit._asdict(),
            "held_out": self.fold.held_out,
            **fit.facts,
            "fit_reused": reused,
            "threads": fit.threads,
            "timing": timing,
        }
        suffix = f"_fold{self.number}" * numbered
        figures = {
            f"{name}{suffix}.png": png for name, png in module.figures(self._caption()).items()
        }
        return FoldOutcome(record, self._prediction_table(probabilities), figures)

    def _caption(self) -> Caption:
        settings, catalog = self.windows.settings, self.windows.catalog
        title = (
            f"{settings.model.name} on {settings.data.name}" + " (simulated)" * settings.simulated
        )
        return Caption(title, catalog.classes, catalog.recordings["fs"][0])

    def _window_counts(self) -> dict[str, Any]:
        catalog, counts = self.windows.catalog, self.windows.counts()
        return {
            **{role: int(per_class.sum()) for role, per_class in counts.items()},
            "seconds": self.windows.settings.model.window / catalog.recordings["fs"][0],
            "per_class": {
                name: {role: int(per_class[index]) for role, per_class in counts.items()}
                for index, name in enumerate(catalog.classes)
            },
        }

    def _prediction_table(self, probabilities: np.ndarray) -> pl.DataFrame:
        catalog, test = self.windows.catalog, self.windows.test
        return catalog.recordings[test.row].select(
            pl.lit(self.number).alias("fold"),
            "recording",
            "bearing",
            (pl.Series(test.first) / pl.col("fs")).alias("start"),
            "label",
            predicted=pl.Series(catalog.classes).gather(probabilities.argmax(axis=1)),
            scores=pl.Series(probabilities).arr.to_list(),
            simulated=pl.lit(self.windows.settings.simulated),
        )
