"""Waveform, spectrum and envelope spectrum of each class."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spallbench.datasets.assembly import Loaded
from spallbench.datasets.inspection import Inspection, raw_samples
from spallbench.dsp.spectra import resonance_envelope, spectrum
from spallbench.figures.fault_marks import MARKS
from spallbench.figures.style import INK, house_style

MOST_CLASSES = 40
_MOST_SAMPLES = 1 << 20


def save_signal_figure(found: Inspection, path: Path) -> None:
    """Draws a row for each class, from the first channel of its middle recording."""
    data = found.selection.source.data
    classes = found.catalog.classes[:MOST_CLASSES] if found.catalog else []
    with house_style():
        figure = Figure(figsize=(13, 0.9 + 1.5 * len(classes)), layout="constrained")
        name = f"{data.name} (simulated)" if data.simulated else data.name
        figure.suptitle(f"data={name}", fontsize=11)
        grid = figure.subplots(len(classes), 3, squeeze=False)
        for row, name in zip(grid, classes, strict=True):
            members = [item for item in found.loaded if item.label == name]
            _draw_row(row, members[len(members) // 2])
        titles = {"Waveform": "s", "Spectrum": "Hz", "Envelope spectrum": "Hz"}
        for column, (title, unit) in zip(grid.T, titles.items(), strict=True):
            column[0].set_title(title, fontsize=10)
            column[-1].set_xlabel(unit)
        marks = {
            label: h
            for axes in grid[:, 2]
            for h, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        if marks:
            figure.legend(marks.values(), marks, loc="outside upper right", ncols=4, frameon=False)
        else:
            figure.supxlabel(
                "No fault frequencies are marked: the speed or the fault orders are unknown.",
                fontsize=8,
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=130)


def _draw_row(row: np.ndarray, item: Loaded) -> None:
    waveform, full, demodulated = row
    samples, fs = raw_samples(item, 0)[:_MOST_SAMPLES].astype(np.float64), item.entry.fs
    sensor = item.source.sensor(item.recording, item.source.channels[0])
    shaft_hz = sensor.shaft_hz(item.recording.rpm)
    orders = sensor.orders if shaft_hz else None

    shown = samples[: round(fs * (5 / shaft_hz if shaft_hz else 0.2))]
    _line(waveform, np.arange(len(shown)) / fs, shown)
    lines = textwrap.wrap(item.label, 20, max_lines=2) + textwrap.wrap(
        item.recording.name, 20, max_lines=2
    )
    waveform.set_ylabel("\n".join(lines).encode(errors="replace").decode())
    hz, amplitude = spectrum(samples, fs, fs / 4096)
    _line(full, hz[1:], 20 * np.log10(amplitude[1:] + 1e-12))
    full.set_ylabel("dB")

    top = min(fs / 4, 2.3 * orders.bpfi * shaft_hz if orders and shaft_hz else 500)
    hz, amplitude = spectrum(resonance_envelope(samples, fs), fs, top / 700)
    _line(demodulated, hz[hz <= top], amplitude[hz <= top])
    demodulated.set_ylim(bottom=0)
    if orders and shaft_hz:
        for part, (label, colour) in MARKS.items():
            at = orders.impact_order(part) * shaft_hz
            demodulated.axvline(at, color=colour, linewidth=4, alpha=0.35, zorder=0, label=label)


def _line(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    axes.plot(x, y, color=INK, linewidth=0.6)
    axes.margins(x=0)
    axes.spines[["top", "right"]].set_visible(False)
