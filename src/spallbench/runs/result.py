"""The part of `result.json` that sums up the folds."""

from collections.abc import Callable, Sequence
from typing import Any


def combine_folds(folds: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Counts and times are sums, and the audit is the worst."""
    return {
        "audit": over_folds(folds, "audit", max),
        "windows": {**over_folds(folds, "windows", sum), "seconds": folds[0]["windows"]["seconds"]},
        "timing": over_folds(folds, "timing", sum),
        "folds": list(folds),
    }


def over_folds(
    folds: Sequence[dict[str, Any]], key: str, reduce: Callable[[list[Any]], Any]
) -> Any:
    """Reduces each number under `key`. It is None if any fold lacks it, or has a differing text."""
    values = [fold[key] for fold in folds]
    if isinstance(values[0], dict):
        return {inner: over_folds(values, inner, reduce) for inner in values[0]}
    if any(value is None or isinstance(value, str) for value in values):
        return values[0] if len(set(values)) == 1 else None
    return reduce(values) if len(values) > 1 else values[0]
