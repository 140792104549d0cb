"""Scoring a classifier's fold."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from spallbench.modules.family import Family
from spallbench.runs.fold import FoldJob, FoldOutcome
from spallbench.runs.layer_views import layer_views
from spallbench.runs.result import over_folds
from spallbench.scoring.classification import (
    class_report,
    confusion_matrix,
    overall_metrics,
    part_report,
)


class ClassifierFold(FoldJob):
    def describe_windows(self, counts: dict[str, Any]) -> str:
        return "{train:,} training per epoch, {val:,} validation, {test:,} test".format(**counts)

    def score(self, module: Family, outputs: np.ndarray) -> FoldOutcome:
        labels = self.windows.labels(self.windows.test)
        record = {
            "metrics": overall_metrics(labels, outputs),
            "confusion_matrix": confusion_matrix(labels, outputs).tolist(),
        }
        predicted = pl.Series(self.windows.catalog.classes).gather(outputs.argmax(axis=1))
        tables = {"predictions": self.prediction_table(predicted, outputs)}
        if self.number == (self.windows.settings.split.fold or 0):
            bf16 = self.hardware == ("cpu", "bf16-mixed")
            tables["layers"] = layer_views(module, self.windows, outputs, bf16)
        return FoldOutcome(record, tables, module.figures(self.caption()))

    def summarise(self, records: Sequence[dict[str, Any]]) -> dict[str, Any]:
        catalog = self.windows.catalog
        confusion = np.sum([record["confusion_matrix"] for record in records], axis=0)
        parts = catalog.parts_by_class
        return {
            "task": "classification",
            "metrics": over_folds(records, "metrics", fmean),
            "per_class": class_report(confusion, catalog.classes),
            "per_part": part_report(confusion, parts) if parts else None,
            "confusion_matrix": confusion.tolist(),
        }
