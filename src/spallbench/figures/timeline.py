"""A detector's scores, with its threshold and alarms."""

import math

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spallbench.figures.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    as_png,
    house_style,
    with_margins,
)

_STATES = {
    "baseline": ("calibration", BLUE),
    "healthy": ("assumed healthy", GREEN),
    "faulty": ("assumed faulty", ORANGE),
    "late": ("faulty, not scored", GREY),
}
_MOST_NAMES = 36


@house_style()
def draw_run(timeline: pl.DataFrame, threshold: float, title: str) -> bytes:
    if timeline["time"].null_count():
        along, unit = np.arange(timeline.height), "snapshots"
    else:
        along, unit = (timeline["time"] - timeline["time"][0]).to_numpy() / 3600, "hours"
    figure, panels = _panels(timeline, threshold, title, left=0.9, below=0.8)
    alarm = timeline["alarm"].index_of(True)
    for axes in panels:
        for state, (label, colour) in _STATES.items():
            if (inside := along[(timeline["state"] == state).to_numpy()]).size:
                axes.axvspan(inside[0], inside[-1], color=colour, alpha=0.12, lw=0, label=label)
        axes.plot(along, timeline["score"], ".-", color=INK, linewidth=0.5, markersize=2)
        if alarm is not None:
            label = f"first alarm: {timeline['recording'][alarm]}"
            axes.axvline(along[alarm], color=ORANGE, linewidth=1.2, label=label)
    panels[1].set_xlabel(f"{unit} since calibration began" + "; no alarm" * (alarm is None))
    return _finished(figure, panels[0])


@house_style()
def draw_recordings(timeline: pl.DataFrame, threshold: float, title: str) -> bytes:
    """A column for each recording, with its windows from left to right."""
    ordered = timeline.sort(pl.col("state") == "faulty", maintain_order=True)
    parts = ordered.partition_by("role", "recording", maintain_order=True)
    names = [f"{part['recording'][0][-24:]} ({part['label'][0][:20]})" for part in parts]
    inches = 0.075 * max(map(len, names))
    figure, panels = _panels(timeline, threshold, title, max(0.9, 0.87 * inches), 0.6 + inches / 2)
    for axes in panels:
        for place, part in enumerate(parts):
            label, colour = _STATES[part["state"][0]]
            along = place + np.linspace(-0.35, 0.35, part.height)
            axes.plot(along, part["score"], ".", color=colour, markersize=3, label=label)
    step = -(-len(parts) // _MOST_NAMES)
    panels[1].set_xticks(range(len(parts))[::step], names[::step], rotation=30, ha="right")
    return _finished(figure, panels[0])


def _panels(
    timeline: pl.DataFrame, threshold: float, title: str, left: float, below: float
) -> tuple[Figure, list[Axes]]:
    """All scores above; below, the range in which a fault begins."""
    size = (11, 5.2 + below)
    figure = with_margins(size, f"Scores: {title}", left=left, right=0.2, top=0.4, bottom=below)
    whole, near = figure.subplots(2, sharex=True, gridspec_kw={"hspace": 0.06})
    scores = timeline["score"].to_numpy()
    usual = np.median(timeline.filter(role="calibration")["score"].to_numpy())
    gap = abs(threshold - usual) or 1
    if scores.max() > 10 * abs(threshold) > 0:
        whole.set_yscale("symlog", linthresh=abs(threshold), linscale=0.3)
        whole.set_ylim(min(scores.min(), 0), 1.3 * scores.max())
        whole.set_yticks(
            [
                10.0**k
                for k in range(
                    math.ceil(math.log10(abs(threshold))), math.floor(math.log10(scores.max())) + 1
                )
            ]
        )
        whole.yaxis.set_major_formatter("{x:g}")
    near.set_ylim(usual - 1.2 * gap, threshold + 3 * gap)
    for axes, label in ((whole, "score"), (near, "score, near the threshold")):
        axes.axhline(threshold, color=INK, linestyle="--", linewidth=0.9, label="threshold")
        axes.set_ylabel(label)
        axes.margins(x=0.01)
    return figure, [whole, near]


def _finished(figure: Figure, axes: Axes) -> bytes:
    handles, labels = axes.get_legend_handles_labels()
    unique = dict(zip(labels, handles, strict=True))
    figure.legend(unique.values(), unique, loc="lower center", ncols=6, frameon=False)
    return as_png(figure)
