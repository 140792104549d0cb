"""The charts of a board, as Vega-Lite specifications for both the page and the files."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from spallbench.figures.vega import Spec
from spallbench.report.board import AxisLayout, Board, is_numeric, name_of
from spallbench.report.evidence import histories
from spallbench.report.scores import score

MOST_CURVES, _MOST_PANELS, _MOST_NOTES = 10, 12, 4
_WHO = ("model", "variant")


class Chart(NamedTuple):
    """A named Vega-Lite specification."""

    name: str  # of its files
    spec: Spec
    # The page draws the entries for the leaderboard's first visible rows, by their numbers.
    by_row: dict[int, Spec] | None = None


def titled(title: str, subtitle: str | list[str], values: Sequence[Spec], **spec: Any) -> Spec:
    """A specification with this title and these data. `spec` has its other fields."""
    return {"title": {"text": title, "subtitle": subtitle}, "data": {"values": values}, **spec}


def number(field: str, title: str | None, **more: Any) -> Spec:
    """The encoding of a quantitative field."""
    scale = {"nice": False, **more.pop("scale", {"zero": False})}
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, **more}


def category(field: str, title: str | None, order: Sequence[str] | None, **more: Any) -> Spec:
    """The encoding of a nominal field, sorted as in `order`."""
    return {"field": field, "type": "nominal", "title": title, "sort": order, **more}


def colours(field: str, title: str | None, names: Sequence[str]) -> Spec:
    """The encoding that gives each of `names` a colour."""
    scheme = "tableau10" if len(names) <= 10 else "tableau20"
    legend = {"symbolLimit": 20, "symbolOpacity": 1} if any(names) else None
    return category(field, title, None, scale={"domain": names, "scheme": scheme}, legend=legend)


def along_axis(board: Board, layout: AxisLayout, name: str, title: str) -> Chart:
    """A chart of the scores' mean and standard deviation along the layout's axis.

    Another column gives the colours, and the rest the panels.
    """
    hue = next((key for key in (*_WHO, *layout.columns) if key in layout.columns), None)
    points = _points(board, layout, hue)
    ordered = is_numeric(layout.values) or layout.axis.startswith(("split", "protocol"))
    # Names are easier to read down the side.
    across, up = ("x", "y") if ordered else ("y", "x")
    series = board.values(hue) if hue else [""]
    encoding: Spec = {
        across: category("value", layout.axis, layout.values, scale={"domain": layout.values}),
        up: number("mean", board.metric_title),
        "color": colours("series", hue, series),
        "tooltip": _tooltip(board, layout, hue),
    }
    if layout.axis.endswith("snr_db"):
        encoding[across]["axis"] = {"labelExpr": "datum.label == 'null' ? 'clean' : datum.label"}
    spread = {up: number("low", board.metric_title), f"{up}2": {"field": "high"}}
    layers = [{"mark": "rule", "encoding": spread}, {"mark": "point"}]
    size: Spec = {"width": 360, "height": min(max(24 * len(layout.values), 120), 720)}
    if ordered:
        layers.insert(0, {"mark": "line"})
        size = {"width": min(max(64 * len(layout.values), 300), 640), "height": 220}
    return _in_panels(name, title, board, points, {"layer": layers, "encoding": encoding, **size})


def against_cost(board: Board) -> Chart:
    """A scatter chart of the board's scores against their fit time."""
    who = next(key for key in (*_WHO, *board.columns) if key in board.columns)
    layout = board.along([who])
    encoding = {
        "x": number(
            "seconds", "fit time (s)", scale={"type": "log"}, axis={"tickCount": 4, "grid": False}
        ),
        "y": number("mean", board.metric_title),
        "color": colours("value", who, board.values(who)),
        "tooltip": _tooltip(board, layout, None),
    }
    panel = {
        "mark": {"type": "point", "size": 90},
        "encoding": encoding,
        "width": 300,
        "height": 220,
    }
    points = _points(board, layout, None)
    return _in_panels(f"{board.prefix}cost", "Score against cost", board, points, panel)


def overlaid_curves(board: Board) -> Chart | None:
    """Each row's mean validation accuracy and loss by epoch. None if no row has a curve."""
    by_row = {}
    shown = [key for key in board.columns if key != "noise.snr_db"]
    for row, labels in enumerate(board.ranked):
        epochs = defaultdict(list)
        for run in board.groups[labels]:
            for entry in (entry for history in histories(run) for entry in history):
                if "val/loss" in entry and "val/balanced_accuracy" in entry:
                    epochs[entry["epoch"]].append(entry)
        if len(epochs) > 1:
            by_row[row] = {
                "series": board.named(labels, shown) or board.common["model"],
                "epoch": list(epochs),
                "accuracy": [
                    _mean(entries, "val/balanced_accuracy", 100) for entries in epochs.values()
                ],
                "loss": [_mean(entries, "val/loss", 1) for entries in epochs.values()],
            }
    if not by_row:
        return None
    hue = category("series", None, None)
    if shown == ["model"] and len(models := board.values("model")) <= MOST_CURVES:
        drawn = [*dict.fromkeys(entry["series"] for entry in by_row.values())]
        hue = colours("series", None, models) | {"legend": {"values": drawn}}
    panels = [
        {
            "mark": {"type": "line", "tooltip": True},
            "width": 340,
            "height": 240,
            "encoding": {
                "x": number("epoch", "epoch", axis={"tickMinStep": 1}),
                "y": y,
                "color": hue,
            },
        }
        for y in (
            number("accuracy", "validation balanced accuracy (%)"),
            number("loss", "validation loss", scale={"type": "log"}, axis={"tickCount": 5}),
        )
    ]
    first = [*{entry["series"]: entry for entry in by_row.values()}.values()][:MOST_CURVES]
    subtitle = [
        board.setting,
        f"Means over seeds and folds, of the first {MOST_CURVES} rows at most",
    ]
    flat = [{"flatten": ["epoch", "accuracy", "loss"]}]
    return Chart(
        "curves", titled("Training", subtitle, first, transform=flat, hconcat=panels), by_row
    )


def _mean(entries: Sequence[dict[str, float]], key: str, factor: float) -> float:
    return max(float(f"{factor * fmean(entry[key] for entry in entries):.4g}"), 1e-6)


def _points(board: Board, layout: AxisLayout, hue: str | None) -> list[Spec]:
    points = []
    lowest, highest = (0, 100) if board.main.unit == "%" else (-math.inf, math.inf)
    for labels, cells in layout.cells.items():
        rest = dict(zip(layout.columns, labels, strict=True))
        series = rest.pop(hue or "", "")
        for value, runs in cells.items():
            if (main := score(runs, board.metric)) and (cost := score(runs, "fit_seconds")):
                points.append(
                    {
                        "panel": name_of(list(rest), list(rest.values())),
                        "series": series,
                        "value": value,
                        "mean": main.mean,
                        "low": max(main.mean - (main.spread or 0), lowest),
                        "high": min(main.mean + (main.spread or 0), highest),
                        "text": f"{main} (n={main.n})",
                        "seconds": max(round(cost.mean, 3), 0.001),
                    }
                )
    return points


def _tooltip(board: Board, layout: AxisLayout, hue: str | None) -> list[Spec]:
    fields = {"series": hue, "value": layout.axis, "text": board.metric_title, "seconds": "fit (s)"}
    return [{"field": field, "title": title} for field, title in fields.items() if title]


def _in_panels(name: str, title: str, board: Board, points: list[Spec], panel: Spec) -> Chart:
    names = list(dict.fromkeys(point["panel"] for point in points))
    subtitle = [board.setting, *board.audit_notes[:_MOST_NOTES]]
    if len(names) < 2:
        return Chart(name, titled(title, subtitle + [n for n in names if n], points, **panel))
    if len(names) > _MOST_PANELS:
        subtitle.append(f"The first {_MOST_PANELS} of {len(names)} panels; the tables have all")
        names = names[:_MOST_PANELS]
    kept = [point for point in points if point["panel"] in names]
    panel["width"] = round(0.8 * panel["width"])
    columns = max(1000 // panel["width"], 1)
    facet = category("panel", None, names)
    return Chart(name, titled(title, subtitle, kept, facet=facet, columns=columns, spec=panel))
