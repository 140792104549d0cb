"""The part of `result.json` that sums up the folds."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from spallbench.datasets.catalog import Catalog
from spallbench.scoring.classification import class_report, part_report


def combine_folds(folds: Sequence[dict[str, Any]], catalog: Catalog) -> dict[str, Any]:
    """Metrics are means over folds, counts and times are sums, and the audit is the worst."""

    def over_folds(key: str, reduce: Callable[[list[Any]], Any]) -> Any:
        return _reduce([fold[key] for fold in folds], reduce)

    confusion = np.sum([fold["confusion_matrix"] for fold in folds], axis=0)
    return {
        "metrics": over_folds("metrics", fmean),
        "audit": over_folds("audit", max),
        "windows": {**over_folds("windows", sum), "seconds": folds[0]["windows"]["seconds"]},
        "classes": catalog.classes,
        "per_class": class_report(confusion, catalog.classes),
        "per_part": part_report(confusion, catalog.parts_by_class)
        if catalog.parts_by_class
        else None,
        "confusion_matrix": confusion.tolist(),
        "timing": over_folds("timing", sum),
        "folds": list(folds),
    }


def _reduce(values: list[Any], reduce: Callable[[list[Any]], Any]) -> Any:
    if isinstance(values[0], dict):
        return {key: _reduce([value[key] for value in values], reduce) for key in values[0]}
    return None if None in values else reduce(values)
