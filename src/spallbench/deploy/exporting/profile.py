"""What a channel's training signals were like, so that a bundle can notice a failed sensor."""

from typing import NamedTuple

import numpy as np

from spallbench.datamodule.placement import Windows
from spallbench.datasets.catalog import Catalog
from spallbench.dsp.machine_signs import MOST_SAMPLES, MachineSigns, roughness
from spallbench.dsp.quality import dead_stretches

_MOST_WINDOWS = 512
_MOST_PIECES = 48  # of each class
_SHORTEST_PIECE = 256
_MARGIN = 1.5  # a longer recording shows more, so that a sound one seldom fails


class Profile(NamedTuple):
    """What a channel looked like in training, in the fields of the manifest's `Channel`."""

    level: float
    roughness: float
    shows_machine_from: int | None


def profile_of(
    catalog: Catalog, training: Windows, window: int, channel: int, shaft_hz: float | None
) -> Profile:
    """The `Profile` of one channel, from the training windows.

    `shaft_hz` is given if all training recordings share it.
    """
    training, samples = training.take(slice(_MOST_WINDOWS)), catalog.samples[channel]
    starts = catalog.recordings["offset"].to_numpy()[training.row] + training.first
    windows = [samples[start : start + window] for start in starts]
    level, smooth = np.quantile([(cut.std(), roughness(cut)) for cut in windows], 0.05, axis=0)
    classes = []
    for members in catalog.recordings[np.unique(training.row)].partition_by("label"):
        spans = members.select("offset", "length").gather_every(len(members) // _MOST_PIECES + 1)
        recordings = [samples[at : at + min(length, MOST_SAMPLES)] for at, length in spans.rows()]
        classes.append(np.concatenate(recordings))
    return Profile(float(level), float(smooth), _shows_machine_from(classes, catalog.fs, shaft_hz))


def _shows_machine_from(classes: list[np.ndarray], fs: float, shaft_hz: float | None) -> int | None:
    """From the shortest length at which every piece of every class shows a machine."""
    length = _SHORTEST_PIECE
    while length <= min(MOST_SAMPLES, *map(len, classes)):
        pieces = (
            samples[start : start + length]
            for samples in classes
            for start in np.linspace(0, len(samples) - length, _MOST_PIECES, dtype=int)
        )
        if all(
            MachineSigns(piece, fs).show_any(shaft_hz) or dead_stretches(piece, fs)
            for piece in pieces
        ):
            return round(_MARGIN * length)
        length = round(_MARGIN * length)
    return None
