"""An autoencoder's input against its reconstruction."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from spallbench.figures.caption import Caption
from spallbench.figures.style import BLUE, GREY, ORANGE, as_png, house_style

_STAGES = {"input": GREY, "after pre-training": BLUE, "after fine-tuning": ORANGE}
_MOST_CLASSES, _MOST_SAMPLES = 12, 400


@house_style()
def draw_reconstruction(examples: Mapping[str, np.ndarray], domain: str, caption: Caption) -> bytes:
    """A panel for each class, from the first channel of one validation window."""
    labels, length = examples["label"][:_MOST_CLASSES], examples["input"].shape[-1]
    if domain == "spectrum":
        axis, unit = np.arange(1, length + 1) * caption.fs / (2 * length), "Hz"
    else:
        axis, unit = np.arange(min(length, _MOST_SAMPLES)) * 1000 / caption.fs, "ms"
    rows = -(-len(labels) // 2)
    figure = Figure(figsize=(12, 1.1 + 1.5 * rows), dpi=130)
    # Fixed margins: fitting them to the text would take longer than a small autoencoder's fit.
    height = figure.get_figheight()
    margins = {"top": 1 - 0.8 / height, "bottom": 0.5 / height, "left": 0.05, "right": 0.98}
    grid = figure.add_gridspec(rows, 2, hspace=0.45, wspace=0.07, **margins)
    for index, label in enumerate(labels):
        axes = figure.add_subplot(grid[index])
        for stage, colour in _STAGES.items():
            if stage in examples:
                values = examples[stage][index, 0, : len(axis)]
                axes.plot(
                    axis,
                    values,
                    color=colour,
                    linewidth=1.6 if stage == "input" else 0.6,
                    label=stage,
                )
        axes.set_title(caption.classes[label], loc="left", y=1, pad=3, fontsize=8)
        axes.margins(x=0)
        axes.set_xlabel(unit * (index >= len(labels) - 2))
    figure.suptitle(f"Input and reconstruction: {caption.title}", fontsize=11, y=1 - 0.1 / height)
    figure.supylabel("magnitude" if domain == "spectrum" else "amplitude", fontsize=8, x=0.008)
    below_title = (0.5, 1 - 0.3 / height)
    figure.legend(
        handles=axes.lines, ncols=3, frameon=False, loc="upper center", bbox_to_anchor=below_title
    )
    return as_png(figure)
