"""A detector's verdicts along a run, or on each recording: flags, alarms and their timing."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from spallbench.settings.models import AlarmSettings
from spallbench.splits.life_states import FAULTY, HEALTHY, LATE
from spallbench.tasks.detection.alarms import alarms, anomaly_scores, mean_evidence
from spallbench.tasks.detection.scoring import detection_metrics, threshold_from

NamePart = Callable[[np.ndarray], str | None]


def judge(
    windows: pl.DataFrame, rule: AlarmSettings, run_to_failure: bool
) -> tuple[pl.DataFrame, float]:
    """The timeline and threshold, from windows in order with their `role`, `state` and `evidence`.

    The timeline has a row for each decision: a snapshot of a run, and otherwise a window.
    """
    decisions = _snapshots(windows) if run_to_failure else windows
    timeline = decisions.with_columns(score=anomaly_scores(_evidence(decisions)))
    calibration = timeline.filter(role="calibration")["score"].to_numpy()
    threshold = threshold_from(calibration, rule.false_alarm_rate, rule.min_sigmas)
    timeline = timeline.with_columns(
        flagged=(pl.col("score") > threshold) & (pl.col("role") == "test")
    )
    # Flags count as in a row along a run, but otherwise only within one recording.
    stretches = (
        [timeline]
        if run_to_failure
        else timeline.partition_by("role", "recording", maintain_order=True)
    )
    return pl.concat(
        part.with_columns(alarm=pl.Series(alarms(part["flagged"].to_numpy(), rule.consecutive)))
        for part in stretches
    ), threshold


def metrics_of(
    timeline: pl.DataFrame, run_to_failure: bool, consecutive: int, name: NamePart
) -> dict[str, Any]:
    """The metrics of the tested rows, with a run's first alarm and its timing.

    `name` gives the failing part from a row of evidence.
    """
    tested = timeline.filter(role="test")
    known = tested.filter(pl.col("state").is_in([HEALTHY, FAULTY]))
    faulty = (known["state"] == FAULTY).to_numpy()
    metrics = detection_metrics(faulty, known["score"].to_numpy(), known["flagged"].to_numpy())
    # An alarm that goes on counts once.
    begun = (pl.col("alarm") & ~pl.col("alarm").shift(fill_value=False)).filter(state=HEALTHY)
    metrics["false_alarms"] = None if faulty.all() else tested.select(begun.sum()).item()
    return metrics | _first_alarm(tested if run_to_failure else tested.clear(), consecutive, name)


def spans_of(timeline: pl.DataFrame) -> dict[str, Any]:
    """The first and last recording that is assumed in each state, and the number of scores."""
    parts = timeline.filter(role="test").partition_by("state", maintain_order=True)
    return {part["state"][0]: extent(part) for part in parts}


def extent(rows: pl.DataFrame) -> dict[str, Any]:
    """The first and the last recording of some rows, and their number."""
    return {"first": rows["recording"][0], "last": rows["recording"][-1], "count": rows.height}


def verdicts_of(timeline: pl.DataFrame, name: NamePart) -> list[dict[str, Any]]:
    """The verdict on each tested recording, outside a run to failure."""
    return [
        {
            "recording": part["recording"][0],
            "label": part["label"][0],
            "state": part["state"][0],
            "flagged": part["flagged"].mean(),
            "alarm": part["alarm"].any(),
            "failing_part": _part(part.filter("flagged"), name) if part["alarm"].any() else None,
        }
        for part in timeline.filter(role="test").partition_by("recording", maintain_order=True)
    ]


def _snapshots(windows: pl.DataFrame) -> pl.DataFrame:
    """A row for each recording, with the mean of its windows' evidence."""
    evidence = _evidence(windows)
    snapshots = (
        windows.with_row_index("rows")
        .group_by("recording", maintain_order=True)
        .agg("rows", pl.exclude("rows", "evidence").first())
    )
    means = np.array([mean_evidence(evidence[rows]) for rows in snapshots["rows"].to_list()])
    return snapshots.drop("rows").with_columns(evidence=pl.Series(means).arr.to_list())


def _evidence(rows: pl.DataFrame) -> np.ndarray:
    return rows["evidence"].list.to_array(len(rows["evidence"][0])).to_numpy()


def _first_alarm(run: pl.DataFrame, consecutive: int, name: NamePart) -> dict[str, Any]:
    """The delay is negative for an alarm before the onset. The run's end stands for the failure."""
    alarm = run["alarm"].index_of(True)
    onset = run["state"].is_in([FAULTY, LATE]).index_of(True)

    def between(kind: str, earlier: int | None, later: int | None) -> dict[str, float | None]:
        if earlier is None or later is None:
            return {f"{kind}_snapshots": None, f"{kind}_seconds": None}
        seconds = (run["time"][later : later + 1] - run["time"][earlier : earlier + 1]).item()
        return {f"{kind}_snapshots": later - earlier, f"{kind}_seconds": seconds}

    return {
        "first_alarm": None if alarm is None else run["recording"][alarm],
        **between("delay", onset, alarm),
        **between("warning", alarm, run.height - 1),
        "failing_part": None
        if alarm is None
        else _part(run[alarm - consecutive + 1 : alarm + 1], name),
    }


def _part(rows: pl.DataFrame, name: NamePart) -> str | None:
    return name(mean_evidence(_evidence(rows)))
