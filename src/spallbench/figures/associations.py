"""The Anomaly Transformer's prior and series associations."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from spallbench.figures.style import as_png, house_style


@house_style()
def draw_associations(maps: np.ndarray, names: Sequence[str], title: str) -> bytes:
    """`maps` is (windows, 2, tokens, tokens): means over layers and heads."""
    figure = Figure(figsize=(7.5, 0.6 + 3.1 * len(maps)), layout="constrained")
    figure.suptitle(f"Associations: {title}", fontsize=11)
    grid = figure.subplots(len(maps), 2, squeeze=False)
    for row, pair, name in zip(grid, maps, names, strict=True):
        for kind, (axes, heading) in enumerate(zip(row, ("Prior", "Series"), strict=True)):
            image = axes.imshow(pair[kind], vmin=0, vmax=maps[:, kind].max(), cmap="magma_r")
            axes.set(title=f"{heading}\n{name}", xlabel="attended token", ylabel="token")
            axes.locator_params(integer=True)
            figure.colorbar(image, shrink=0.8)
    return as_png(figure)
