"""The scores that tables show, and what must be said beside them."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

from spallbench.errors import listed
from spallbench.runs.folder import Run

# In percent. The first of each task ranks its models.
METRICS = {
    "classification": {
        "balanced_accuracy": "balanced accuracy",
        "accuracy": "accuracy",
        "precision": "precision",
        "recall": "recall",
        "f1": "F1",
        "kappa": "kappa",
        "auroc": "AUROC",
    },
    "detection": {
        "auroc": "AUROC",
        "average_precision": "average precision",
        "precision": "precision",
        "recall": "recall",
        "f1": "F1",
        "false_alarm_rate": "false alarms",
    },
}
_IN_OWN_UNITS = {"fit_seconds": "fit (s)", "delay_snapshots": "delay (snapshots)"}
TITLES = METRICS["classification"] | METRICS["detection"] | _IN_OWN_UNITS


class Score(NamedTuple):
    """Over the seeds of one row."""

    mean: float
    spread: float | None  # the sample standard deviation
    n: int

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + ("" if self.spread is None else f" ±{self.spread:.2f}")


def summary(values: Sequence[Any], factor: float = 100) -> Score | None:
    """None if any seed lacks the value, since the mean of the others would flatter."""
    if not values or None in values:
        return None
    spread = factor * stdev(values) if len(values) > 1 else None
    return Score(factor * fmean(values), spread, len(values))


def score(runs: Sequence[Run], metric: str) -> Score | None:
    values = [(run.result["timing"] | run.result["metrics"]).get(metric) for run in runs]
    return summary(values, 1 if metric in _IN_OWN_UNITS else 100)


def remarks_on(results: Sequence[dict[str, Any]]) -> str:
    """What a reader must know beside these scores."""
    folds = [fold for result in results for fold in result["folds"]]
    unconverged = any(fold.get("converged") is False for fold in folds)
    outdated = any(result.get("failed_later") for result in results)
    adapted = any(result["saw_test_inputs"] for result in results)
    return (
        _shared_with_training(results)
        + "; has seen unlabelled test data" * adapted
        + "; the solver did not converge" * unconverged
        + "; SUPERSEDED by a later run" * any(result.get("superseded") for result in results)
        + "; OUTDATED: repeating the job gave no result" * outdated
    )


def _shared_with_training(results: Sequence[dict[str, Any]]) -> str:
    """The worst that the audits found."""
    if fraction := max(result["audit"]["shared_sample_fraction"] for result in results):
        return f"LEAK: {100 * fraction:.3g}% of test samples are also in training"
    if any(result["audit"]["shared_bearings"] for result in results):
        return "same bearings in training and test"
    if any(result["audit"]["shared_bearings"] is None for result in results):
        return "bearings not stated"
    unscored = sorted({name for result in results for name in result["unscored_classes"]})
    return "unseen bearings" + f"; {listed(unscored)} not in training and not scored" * bool(
        unscored
    )
