"""A detector's scores with its threshold and alarms, for the run folder and the dashboard."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from spallbench.figures.style import BLUE, GREEN, GREY, INK, ORANGE
from spallbench.figures.vega import Spec, printable

_STATES = {
    "baseline": ("calibration", BLUE),
    "healthy": ("assumed healthy", GREEN),
    "faulty": ("assumed faulty", ORANGE),
    "late": ("faulty, not scored", GREY),
}
_UNKNOWN = ("unknown", INK)
_MOST_NAMES = 36
_MOST_POINTS = 10_000  # of a fold; each takes the renderer about 15 kB
_TOOLTIP = [
    {"field": "recording"},
    {"field": "score"},
    {"field": "place", "title": "decisions since calibration began"},
]
_SIZE = {"width": 820, "height": 190}


class _Placed(NamedTuple):
    rows: pl.DataFrame  # with `x`
    axis: Spec  # its title and ticks


def timeline_chart(folds: Sequence[tuple[Mapping[str, Any], pl.DataFrame]], setting: str) -> Spec:
    """A Vega-Lite chart of each fold's scores: all of them above, those near the threshold below.

    Parameters
    ----------
    folds : each fold's record in `result.json`, and its rows of the `timeline` table.
    setting : a line that says which run it is.
    """
    values, panels = [], []
    for number, (record, rows) in enumerate(folds):
        rows = rows.with_row_index("place")
        placed = _along_time(rows) if record["recordings"] is None else _by_recording(rows)
        values.append({"fold": number, **_columns(_thinned(placed.rows))})
        mine = [{"filter": f"datum.fold == {number}"}, {"flatten": list(values[0])[1:]}]
        for panel in _panels(record, placed):
            panels.append(panel | {"transform": mine + panel.get("transform", [])})
    subtitle = [setting, "Dashed: the threshold. Upright: the first alarm"]
    if any(rows.height > _MOST_POINTS for _, rows in folds):
        subtitle.append("Of neighbouring scores, only the lowest and the highest are drawn")
    return {
        "title": {"text": "Timeline", "subtitle": subtitle},
        "data": {"values": values},
        "vconcat": panels,
        "spacing": 10,
    }


def _along_time(rows: pl.DataFrame) -> _Placed:
    """The snapshots of a run to failure."""
    x, unit = (pl.col("time") - pl.col("time").first()) / 3600, "hours"
    if rows["time"].null_count():
        x, unit = pl.col("place"), "snapshots"
    return _Placed(rows.with_columns(x=x), {"title": f"{unit} since calibration began"})


def _by_recording(rows: pl.DataFrame) -> _Placed:
    """A column for each recording, the faulty ones last, with its windows from left to right."""
    ordered = rows.sort(pl.col("state") == "faulty", maintain_order=True)
    parts = ordered.partition_by("role", "recording", maintain_order=True)
    names = [f"{part['recording'][0][-24:]} ({part['label'][0][:20]})" for part in parts]
    axis = {
        "title": None,
        "values": list(range(0, len(parts), math.ceil(len(parts) / _MOST_NAMES))),
        "labelExpr": f"{json.dumps(printable(names))}[datum.value]",
        "labelAngle": -40,
        "labelLimit": 320,
        "labelOverlap": False,
        "labelFlush": False,
    }
    columns = (
        part.with_columns(x=number + np.linspace(-0.35, 0.35, part.height))
        for number, part in enumerate(parts)
    )
    return _Placed(pl.concat(columns), axis)


def _thinned(rows: pl.DataFrame) -> pl.DataFrame:
    """If there are too many rows, those with the lowest and the highest score of each stretch."""
    if rows.height <= _MOST_POINTS:
        return rows
    stretch = pl.int_range(pl.len()) // math.ceil(2 * rows.height / _MOST_POINTS)
    score, number = pl.col("score"), pl.int_range(pl.len())
    is_extreme = (number == score.arg_min()) | (number == score.arg_max())
    return rows.with_columns(stretch=stretch).filter(is_extreme.over("stretch", "state"))


def _columns(rows: pl.DataFrame) -> dict[str, list[Any]]:
    """Rounded, which keeps the dashboard small."""
    return {
        "x": rows["x"].cast(float).round(5).to_list(),
        "score": [float(f"{score:.5g}") for score in rows["score"]],
        "state": [_STATES.get(state, _UNKNOWN)[0] for state in rows["state"]],
        **rows.select("recording", "place").to_dict(as_series=False),
    }


def _panels(record: Mapping[str, Any], placed: _Placed) -> list[Spec]:
    rows, threshold = placed.rows, record["threshold"]
    alarmed = rows.filter("alarm").sort("place")
    alarm = f"first alarm: {alarmed['recording'][0]}" if alarmed.height else "no alarm"
    heading = ", ".join(filter(None, [record["group"], f"threshold {threshold:.4g}", alarm]))
    names, colours = map(list, zip(*_STATES.values(), _UNKNOWN, strict=True))

    def panel(x_axis: Spec, y_axis: Spec, y_scale: Spec, field: str = "score") -> Spec:
        x = {"field": "x", "type": "quantitative", "axis": x_axis}
        y = {"field": field, "type": "quantitative", "axis": y_axis, "scale": y_scale}
        place = {"x": x | {"scale": {"nice": False, "zero": False}}, "y": y}
        state = {"field": "state", "title": None, "scale": {"domain": names, "range": colours}}
        layers = [
            _layer("point", place | {"color": state, "tooltip": _TOOLTIP}, size=14),
            _rule("y", y, threshold, color=INK, strokeDash=[4, 3]),
            *(_rule("x", x, at, color=ORANGE, strokeWidth=1.5) for at in alarmed["x"].head(1)),
        ]
        if record["recordings"] is None:
            layers.insert(0, _layer("line", place, color=GREY, strokeWidth=0.6))
        return {"layer": layers, **_SIZE}

    usual = float(np.median(rows.filter(role="calibration")["score"].to_numpy()))
    gap = abs(threshold - usual) or 1
    near = {"domain": [usual - 1.2 * gap, threshold + 3 * gap], "nice": False, "padding": 0}
    ticks, whole = _whole_range(float(rows["score"].to_numpy().max()), abs(threshold))
    unlabelled = placed.axis | {"title": None, "labels": False}
    title = {"text": heading, "fontSize": 12, "offset": 6, "frame": "group"}
    # The renderer aborts the whole process on a line that ends very far outside its panel.
    bounded = f"clamp(datum.score, {usual - 100 * gap}, {threshold + 100 * gap})"
    return [
        panel(unlabelled, {"title": "score", **ticks}, whole) | {"title": title},
        panel(placed.axis, {"title": "score, near the threshold"}, near, "bounded")
        | {"transform": [{"calculate": bounded, "as": "bounded"}]},
    ]


def _whole_range(highest: float, threshold: float) -> tuple[Spec, Spec]:
    """The ticks and the scale, which is logarithmic where the scores dwarf the threshold."""
    if not highest > 10 * threshold > 0:
        return {}, {"zero": False, "nice": False}
    powers = range(math.ceil(math.log10(threshold)), math.floor(math.log10(highest)) + 1)
    steps = (1, 3) if len(powers) < 4 else (1,)
    values = [0, *(step * 10.0**power for power in powers for step in steps)]
    ticks = {"values": values, "format": ".6~g"}
    return ticks, {"type": "symlog", "constant": threshold, "zero": False, "nice": False}


def _layer(mark: str, encoding: Spec, **look: Any) -> Spec:
    return {"mark": {"type": mark, "clip": True, **look}, "encoding": encoding}


def _rule(channel: str, encoding: Spec, at: float, **look: Any) -> Spec:
    data = {"values": [{encoding["field"]: at}]}
    return _layer("rule", {channel: encoding}, **look) | {"data": data}
