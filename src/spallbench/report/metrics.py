"""The metrics that a run's task defines."""

from spallbench.store.folder import StoredRun
from spallbench.tasks.classification import metrics as classification
from spallbench.tasks.detection import metrics as detection
from spallbench.tasks.metric import Metric

_BUILT_IN = {"classification": classification.METRICS, "detection": detection.METRICS}
FIT_SECONDS = Metric("fit_seconds", "fit (s)", higher_is_better=False, unit="")
_BESIDE = (FIT_SECONDS, detection.DELAY)
KNOWN = {m.name: m for metrics in (*_BUILT_IN.values(), _BESIDE) for m in metrics}


def metrics_of(run: StoredRun) -> tuple[Metric, ...]:
    """The first ranks the models. Another task's are in its result, so its code is not needed."""
    stored = run.result.get("metric_definitions", [])
    return _BUILT_IN.get(run.result["task"]) or tuple(Metric(**own) for own in stored)


def metric_named(run: StoredRun, name: str) -> Metric:
    """One of the run's own metrics, or a time."""
    return next((own for own in metrics_of(run) if own.name == name), None) or KNOWN[name]
