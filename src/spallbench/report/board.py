"""The rows of one task's comparison, and the ways to lay them out."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from spallbench.errors import listed
from spallbench.report.comparison import Comparison, Labels
from spallbench.report.metrics import KNOWN
from spallbench.report.scores import Score, remarks_on, score
from spallbench.report.uncertainty import Units, units_of
from spallbench.store.folder import StoredRun

if TYPE_CHECKING:
    from spallbench.report.views.view import TaskView

_PROTOCOL_KEYS = ("protocol", "split", "data.step")
_BY_STRICTNESS = ("random", "time", "condition", "bearing", "rig")


class AxisLayout(NamedTuple):
    """A board spread along an axis."""

    axis: str
    values: list[str]
    columns: list[str]  # the board's other ones
    cells: dict[Labels, dict[str, list[StoredRun]]]  # by the values in `columns`, then on the axis

    def heading(self, value: str) -> str:
        if self.axis.endswith("snr_db") and value:
            return "clean" if value == "null" else f"{value} dB"
        return value or "not set"

    def swept(self) -> "AxisLayout":
        """Without the unrelated runs: settings under which no model was swept along the axis."""
        others = [n for n, key in enumerate(self.columns) if key.partition(".")[0] != "model"]
        settings = {row: tuple(row[n] for n in others) for row in self.cells}
        varied = {settings[row] for row, by_value in self.cells.items() if len(by_value) > 1}
        cells = {
            row: by_value
            for row, by_value in self.cells.items()
            if settings[row] in varied and any(by_value)
        }
        met = {value for by_value in cells.values() for value in by_value}
        return self._replace(cells=cells, values=[value for value in self.values if value in met])


class Board:
    """The rows of one task's comparison. `view` says what is particular to the task."""

    def __init__(self, view: "TaskView", comparison: Comparison) -> None:
        self.view, self.setting = view, comparison.setting
        self.common, self.columns, self.groups = comparison
        self.main = view.metrics[0]
        self.metric, self.metric_title, self.prefix = self.main.name, self.main.label, view.prefix

    def title_of(self, metric: str) -> str:
        return (KNOWN | {known.name: known for known in self.view.metrics})[metric].title

    @cached_property
    def scores(self) -> dict[Labels, Score]:
        """Of the rows that have one, best first."""
        found = {labels: score(runs, self.metric) for labels, runs in self.groups.items()}
        defined = {labels: value for labels, value in found.items() if value}
        sign = -1 if self.main.higher_is_better else 1
        return dict(sorted(defined.items(), key=lambda item: sign * item[1].mean))

    @cached_property
    def ranked(self) -> list[Labels]:
        return [*self.scores, *(labels for labels in self.groups if labels not in self.scores)]

    @cached_property
    def units(self) -> dict[Labels, Units | None]:
        with ThreadPoolExecutor(4) as pool:  # polars reads without the interpreter's lock
            found = pool.map(units_of, (self.groups[row] for row in self.scores))
            return dict(zip(self.scores, found, strict=True))

    @property
    def protocol_columns(self) -> list[str]:
        varied = [
            key for key in _PROTOCOL_KEYS if key in self.columns and len(self.values(key)) > 1
        ]
        return varied if varied != ["data.step"] else []

    @cached_property
    def audit_notes(self) -> list[str]:
        """By the values of the first column that explains why the rows' audits differ."""
        results = {row: [run.result for run in runs] for row, runs in self.groups.items() if runs}
        remarks = {row: remarks_on(of_row) for row, of_row in results.items()}
        if len(set(remarks.values())) == 1:
            return [f"Audit: {remark}." for remark in set(remarks.values())]
        for n in range(len(self.columns)):
            pairs = dict.fromkeys((row[n], remark) for row, remark in remarks.items())
            if len(pairs) == len(dict(pairs.keys())):
                return [
                    f"Audit of {listed(value for value, text in pairs if text == remark)}: "
                    f"{remark}."
                    for remark in dict.fromkeys(remarks.values())
                ]
        return [
            f"Audit at worst: {remarks_on([r for of_row in results.values() for r in of_row])}."
        ]

    def values(self, column: str) -> list[str]:
        return list(dict.fromkeys(labels[self.columns.index(column)] for labels in self.groups))

    def named(self, labels: Labels, columns: Sequence[str] | None = None) -> str:
        """The row's values in `columns`, by default all."""
        row = dict(zip(self.columns, labels, strict=True))
        columns = self.columns if columns is None else columns
        return name_of(columns, [row[key] for key in columns])

    def along(self, keys: Sequence[str]) -> AxisLayout:
        rest = [key for key in self.columns if key not in keys]
        cells: dict[Labels, dict[str, list[StoredRun]]] = {}
        ranks: dict[str, tuple[float, ...]] = {}
        for labels, runs in self.groups.items():
            row = dict(zip(self.columns, labels, strict=True))
            value = row[keys[0]] if len(keys) == 1 else self.named(labels, keys)
            cells.setdefault(tuple(row[key] for key in rest), {})[value] = runs
            if runs or value not in ranks:
                protocol = keys[0] in ("protocol", "split")
                ranks[value] = _strictness(runs) if protocol else (_magnitude(value),)
        return AxisLayout(", ".join(keys), sorted(ranks, key=ranks.__getitem__), rest, cells)


def name_of(columns: Sequence[str], values: Sequence[str]) -> str:
    """A row's name, from its values in these columns.

    A section's or case's name speaks for itself; a number needs its key.
    """
    return ", ".join(
        f"{key}={value}" if "." in key or key == "code" else value
        for key, value in zip(columns, values, strict=True)
        if value
    )


def is_numeric(values: Sequence[str]) -> bool:
    """Whether every value is a finite number or `null`."""
    return all(value == "null" or math.isfinite(_magnitude(value)) for value in values)


def _magnitude(value: str) -> float:
    """Words come last, and so `null` follows the weakest noise."""
    try:
        return float(value)
    except ValueError:
        return math.inf


def _strictness(runs: Sequence[StoredRun]) -> tuple[float, ...]:
    if not runs or (split := runs[0].result["split"]) not in _BY_STRICTNESS:
        return (math.inf,)
    return _BY_STRICTNESS.index(split), -bool(runs[0].result["audit"]["shared_sample_fraction"])
