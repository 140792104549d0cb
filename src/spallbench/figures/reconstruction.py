"""An autoencoder's input against its reconstruction."""

from collections.abc import Mapping

import numpy as np

from spallbench.figures.caption import Caption
from spallbench.figures.style import BLUE, GREY, ORANGE, as_png, house_style, with_margins

_STAGES = {"input": GREY, "after pre-training": BLUE, "after fine-tuning": ORANGE}
_MOST_CLASSES, _MOST_SAMPLES = 12, 400


@house_style()
def draw_reconstruction(examples: Mapping[str, np.ndarray], domain: str, caption: Caption) -> bytes:
    """A PNG file with a row for each class, from the first channel of one validation window."""
    labels, length = examples["label"][:_MOST_CLASSES], examples["input"].shape[-1]
    if domain == "spectrum":
        axis, unit = np.arange(1, length + 1) * caption.fs / (2 * length), "Hz"
    else:
        axis, unit = np.arange(min(length, _MOST_SAMPLES)) * 1000 / caption.fs, "ms"
    size, title = (12, 1.2 + 0.8 * len(labels)), f"Input and reconstruction: {caption.title}"
    figure = with_margins(size, title, left=0.4, right=0.2, top=0.7, bottom=0.5)
    axes, stages = figure.add_subplot(), [stage for stage in _STAGES if stage in examples]
    for row, label in enumerate(labels):
        curves = np.array([examples[stage][row, 0, : len(axis)] for stage in stages])
        heights = 0.85 * (curves - curves.min()) / (np.ptp(curves) or 1) - row
        for stage, curve in zip(stages, heights, strict=True):
            width = 1.6 if stage == "input" else 0.6
            axes.plot(axis, curve, color=_STAGES[stage], linewidth=width, label=stage)
        axes.text(
            0.004,
            0.93 - row,
            caption.classes[label],
            va="top",
            transform=axes.get_yaxis_transform(),
        )
    quantity = "magnitude" if domain == "spectrum" else "amplitude"
    axes.set(xlabel=unit, ylabel=f"{quantity}, scaled for each class", yticks=[], xmargin=0)
    axes.set_ylim(0.95 - len(labels), 1)
    axes.legend(
        handles=axes.lines[: len(stages)],
        ncols=3,
        frameon=False,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
    )
    return as_png(figure)
