"""The Anomaly Transformer's prior and series associations."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from spallbench.figures.style import as_png, house_style, with_margins


@house_style()
def draw_associations(maps: np.ndarray, names: Sequence[str], title: str) -> bytes:
    """A PNG file with each named window's prior and series association.

    `maps` is (windows, 2, tokens, tokens): means over layers and heads.
    """
    count = len(maps)
    size, title = (7.5, 1.4 + 3.3 * count), f"Associations: {title}"
    figure = with_margins(size, title, left=0.6, right=0.2, top=0.8, bottom=1.1)
    grid = figure.subplots(count, 2, squeeze=False, gridspec_kw={"hspace": 0.2, "wspace": 0.1})
    ends = [0, maps.shape[-1] - 1]
    for kind, (column, heading) in enumerate(zip(grid.T, ("Prior", "Series"), strict=True)):
        for axes, weights, name in zip(column, maps[:, kind], names, strict=True):
            image = axes.imshow(weights, "magma_r", vmin=0, vmax=maps[:, kind].max(), aspect="auto")
            axes.set_title(f"{heading}\n{name}", y=1)
            axes.set(
                xticks=ends if axes is column[-1] else [],
                yticks=ends if kind == 0 else [],
                ylabel="token" if kind == 0 else "",
            )
        axes.set_xlabel("attended token", labelpad=-6)
        scale = axes.inset_axes((0.1, -0.2, 0.8, 0.04))
        figure.colorbar(image, scale, orientation="horizontal", ticks=MaxNLocator(3))
    return as_png(figure)
