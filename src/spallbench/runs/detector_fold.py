"""Scoring a detector's fold."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from spallbench.errors import InputError
from spallbench.figures.associations import draw_associations
from spallbench.figures.timeline import draw_recordings, draw_run
from spallbench.modules.detection import Detection
from spallbench.runs.fold import FoldJob, FoldOutcome
from spallbench.runs.result import over_folds
from spallbench.runs.training import predict
from spallbench.scoring.timeline import extent, judge, metrics_of, spans_of, verdicts_of
from spallbench.windows.placement import Windows


class DetectorFold(FoldJob):
    def describe_windows(self, counts: dict[str, Any]) -> str:
        return (
            "{train:,} training per epoch, {val:,} calibration, {test:,} test, of {seconds:.3g} s"
        ).format(**counts)

    def score(self, module: Detection, outputs: np.ndarray) -> FoldOutcome:
        windows, rule, name = self.windows, module.plan.alarm, module.network.failing_part
        is_run = windows.catalog.is_run
        healthy = predict(module, self.hardware, windows.val_dataloader())
        tested = self._rows(windows.test, "test", outputs)
        calibration = self._rows(windows.val, "val", healthy).with_columns(
            role=pl.lit("calibration")
        )
        timeline, threshold = judge(pl.concat([calibration, tested]), rule, is_run)
        count = timeline.filter(role="calibration").height
        record = {
            "group": tested["bearing" if is_run else "condition"][0],
            "metrics": metrics_of(timeline, is_run, rule.consecutive, name),
            "threshold": threshold,
            "false_alarm_bound": max(rule.false_alarm_rate, 1 / (count + 1)),
            "spans": {
                "training": extent(self.fold.spans.filter(role="train")),
                "calibration": extent(timeline.filter(role="calibration")),
                **spans_of(timeline),
            },
            "recordings": None if is_run else verdicts_of(timeline, name),
        }
        scores = outputs.max(axis=1, keepdims=True)
        predicted = pl.Series(np.where(scores[:, 0] > threshold, "faulty", "healthy"))
        shared = {"fold": pl.lit(self.number), "simulated": pl.lit(windows.settings.simulated)}
        tables = {
            "predictions": self.prediction_table(predicted, scores).with_columns(
                label=tested["state"]
            ),
            "timeline": timeline.drop("window", "condition").with_columns(**shared),
        }
        return FoldOutcome(record, tables, self._figures(module, timeline, record, is_run))

    def summarise(self, records: Sequence[dict[str, Any]]) -> dict[str, Any]:
        return {"task": "detection", "metrics": over_folds(records, "metrics", fmean)}

    def _rows(self, windows: Windows, role: str, evidence: np.ndarray) -> pl.DataFrame:
        recordings = self.windows.catalog.recordings[windows.row]
        if (broken := np.flatnonzero(~np.isfinite(evidence).all(axis=1))).size:
            raise InputError(
                f"The score of {recordings['recording'][int(broken[0])]} is not finite. Check that "
                "recording's unit and values."
            )
        states = self.fold.spans.filter(role=role).select("recording", "role", "state")
        return recordings.select(
            "recording",
            "bearing",
            "condition",
            "label",
            "time",
            start=pl.Series(windows.first) / pl.col("fs"),
            window=pl.int_range(pl.len()),
            evidence=pl.Series(evidence).arr.to_list(),
        ).join(states, on="recording", maintain_order="left")

    def _figures(
        self, module: Detection, timeline: pl.DataFrame, record: dict[str, Any], is_run: bool
    ) -> dict[str, bytes]:
        title = ", ".join(filter(None, [self.caption().title, record["group"]]))
        draw = draw_run if is_run else draw_recordings
        figures = {"timeline": draw(timeline, record["threshold"], title)}
        tested = timeline.filter(role="test")
        shown = [tested.row(0, named=True), tested.row(tested["score"].arg_max() or 0, named=True)]
        maps = module.associations(self.windows.test_batch([row["window"] for row in shown]))
        if maps is not None:
            kinds = ("first tested", "highest score")
            names = [
                f"{kind}: {row['recording'][-24:]}" for kind, row in zip(kinds, shown, strict=True)
            ]
            figures["associations"] = draw_associations(maps, names, title)
        return figures
