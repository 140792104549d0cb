"""The charts and tables of a single run."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from spallbench.figures.timeline import timeline_chart
from spallbench.report.charts import Chart, Spec, category, colours, number, titled
from spallbench.report.evidence import histories, stored_table
from spallbench.report.table import Cell, Table
from spallbench.store.folder import StoredRun
from spallbench.store.result import Result

_ROLES = {"train": "training", "val": "validation"}


def setting_of(run: StoredRun) -> str:
    """A line that says which run a chart shows."""
    result = run.result
    data = result["data"] + (" (simulated)" if result["simulated"] else "")
    setting = f"{result['model']} on {data}, split={result['split']}, seed={result['seed']}"
    snr_db = result["noise"]["snr_db"]
    return setting if snr_db is None else f"{setting}, noise.snr_db={snr_db:g}"


def _panels(name: str, title: str, subtitle: Any, values: list[Spec], panel: Spec) -> Chart:
    """A panel for each `panel` among `values`, whose lists are columns."""
    lists = [key for key, value in values[0].items() if isinstance(value, list)]
    facet = category("panel", None, list(dict.fromkeys(value["panel"] for value in values)))
    layout = {"facet": facet, "columns": max(1000 // (panel["width"] + 20), 1), "spec": panel}
    more = {
        "transform": [{"flatten": lists}],
        "resolve": {"scale": dict.fromkeys("xy", "independent")},
    }
    return Chart(f"run-{name}", titled(title, subtitle, values, **layout, **more))


def curves(run: StoredRun, setting: str) -> Chart | None:
    """A chart of each fold's training history. None if it has no curve."""
    lines: dict[tuple[int, str], list[tuple[float, float]]] = defaultdict(list)
    axis = "epoch"
    for fold, history in enumerate(histories(run)):
        for row in history:
            step, *names = row
            axis = "half step" if step == "half_step" else axis
            for name in names:
                lines[fold, name].append((row[step], float(f"{row[name]:.4g}")))
    values = []
    # The phase that gives the scores has no prefix, and comes first.
    for (fold, name), line in sorted(lines.items(), key=lambda item: item[0][1].count("/")):
        words = name.split("/")
        series = next((word for word in words if word in _ROLES), words[-1])
        panel = " ".join([word for word in words if word != series] or words).replace("_", " ")
        if len(line) > 1 and series != "learning_rate":
            x, y = map(list, zip(*line, strict=True))
            values.append(
                {"panel": panel, "series": _ROLES.get(series, series), "fold": fold, "x": x, "y": y}
            )
    if not values:
        return None
    encoding = {
        "x": number("x", axis, axis={"tickMinStep": 1}),
        "y": number("y", None),
        "color": category("series", None, None),
        "detail": {"field": "fold"},
    }
    spec = {
        "mark": {"type": "line", "tooltip": True},
        "encoding": encoding,
        "width": 280,
        "height": 170,
    }
    return _panels("curves", "Curves, with a line for each fold", setting, values, spec)


def confusion(result: Result, setting: str) -> Chart:
    """A chart of the confusion matrix, shaded by the share of each true class."""
    classes = result["classes"]
    values = [
        {"true": name, "total": max(sum(counts), 1), "predicted": classes, "windows": counts}
        for name, counts in zip(classes, result["confusion_matrix"], strict=True)
    ]
    shade = number("share", "% of the class", scale={"domain": [0, 100], "scheme": "blues"})
    ink = {"condition": {"test": "datum.share > 50", "value": "white"}, "value": "#1f2933"}
    counts = {"mark": "text", "encoding": {"text": {"field": "windows"}, "color": ink}}
    side = min(max(36 * len(classes), 200), 720)
    spec = titled(
        "Confusion matrix",
        setting,
        values,
        transform=[
            {"flatten": ["predicted", "windows"]},
            {"filter": "datum.windows > 0"},
            {"calculate": "100 * datum.windows / datum.total", "as": "share"},
        ],
        encoding={
            "x": category(
                "predicted", "predicted", None, scale={"domain": classes}, axis={"labelAngle": -45}
            ),
            "y": category("true", "true", None, scale={"domain": classes}),
        },
        layer=[{"mark": {"type": "rect", "tooltip": True}, "encoding": {"color": shade}}, counts],
        width=side,
        height=side,
    )
    return Chart("run-confusion", spec)


def class_scores(result: Result, setting: str) -> Table:
    """A table of each class's test windows, precision, recall and F1."""
    rows: list[list[Cell]] = [
        [
            name,
            str(scores["support"]),
            *(
                f"{100 * scores[key]:.2f}" if scores["support"] else None
                for key in ("precision", "recall", "f1")
            ),
        ]
        for name, scores in result["per_class"].items()
    ]
    numbers = ["test windows", "precision", "recall", "F1"]
    return Table("run-classes", "Scores by class (%)", setting, ["class"], numbers, rows, [])


def tsne(layers: dict[str, list[Any]], classes: list[str], setting: str) -> Chart:
    """A chart of the test windows' t-SNE, with a panel for each layer."""
    labels = [classes[index] for index in layers["class_index"][0]]
    values = [
        {"panel": name, "class": labels, "x": _rounded(x), "y": _rounded(y)}
        for name, x, y in zip(layers["layer"], layers["x"], layers["y"], strict=True)
    ]
    encoding = {
        **{
            axis: number(axis, None, axis=None, scale={"zero": False, "padding": 6})
            for axis in "xy"
        },
        "color": colours("class", None, classes),
        "tooltip": {"field": "class"},
    }
    mark = {"type": "point", "size": 22, "opacity": 0.8}
    spec = {"mark": mark, "encoding": encoding, "width": 260, "height": 220}
    subtitle = [setting, f"{len(labels)} test windows of the first fold"]
    return _panels("tsne", "t-SNE by layer", subtitle, values, spec)


def covariance(layers: dict[str, list[Any]], setting: str) -> Chart | None:
    """A chart of each layer's covariance between channels. None if none has several."""
    values = [
        {"panel": name, "side": math.isqrt(len(matrix)), "value": _rounded(matrix)}
        for name, matrix in zip(layers["layer"], layers["covariance"], strict=True)
        if len(matrix) > 1
    ]
    if not values:
        return None
    scale = {"domain": [-100, 100], "scheme": "redblue", "reverse": True}
    spec = {
        "transform": [
            {"window": [{"op": "row_number", "as": "cell"}], "groupby": ["panel"]},
            {"calculate": "(datum.cell - 1) % datum.side", "as": "x"},
            {"calculate": "floor((datum.cell - 1) / datum.side)", "as": "y"},
        ],
        "mark": "rect",
        "encoding": {
            **{axis: {"field": axis, "type": "ordinal", "axis": None} for axis in "xy"},
            "color": number("value", "% of the largest", scale=scale),
        },
        "width": 170,
        "height": 170,
    }
    subtitle = [setting, "Of each layer's first 32 channels, over test windows and positions"]
    return _panels("covariance", "Feature covariance", subtitle, values, spec)


def timeline(run: StoredRun, setting: str) -> Chart | None:
    """A chart of a detector's scores in order. None if the run has no timeline."""
    if not (rows := stored_table(run, "timeline", lambda table: table.drop("evidence"))):
        return None
    table = pl.DataFrame(rows)
    folds = [(fold, table.filter(fold=fold["fold"])) for fold in run.result["folds"]]
    return Chart("run-timeline", timeline_chart(folds, setting))


def _rounded(values: list[float]) -> list[int]:
    """In percent of the largest, which keeps the page small."""
    array = np.nan_to_num(values)
    return (100 * array / (np.abs(array).max() or 1)).round().astype(int).tolist()
