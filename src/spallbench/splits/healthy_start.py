"""Checking that the start of a run, which is assumed healthy, does not hold the fault."""

import numpy as np
import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.errors import InputError

_BANDS = 4
_MOST_SAMPLES = 1 << 14  # of each snapshot
_FEWEST_BEFORE, _FEWEST_AFTER = 10, 5
_LARGE_DB, _LARGE_DEVIATIONS = 3.0, 6
_MOST_TRIED = 200


def require_no_rise(catalog: Catalog, start: pl.DataFrame) -> None:
    """`start` has the healthy snapshots in order. Falling levels are run-in, and pass."""
    levels = _band_levels(catalog, start)
    rises = [rise for column in levels.T if (rise := _lasting_rise(column))]
    if rises:
        first, decibels = min(rises)
        names = start["recording"]
        raise InputError(
            f"The healthy start goes up to {names[-1]}, but from {names[first]} on its level is "
            f"{decibels:.0f} dB higher, and stays so. A detector would learn that as healthy. End "
            f"the start well before that, with split.healthy_until=<a snapshot's name>. If the "
            "rise is harmless, such as a change of load, leave out the snapshots before it."
        )


def _band_levels(catalog: Catalog, start: pl.DataFrame) -> np.ndarray:
    """In dB; a row for each snapshot, and a column for each channel and band."""
    length = min(start["length"].to_numpy().min(), _MOST_SAMPLES)
    taper, rows = np.hanning(length).astype(np.float32), []
    for offset in start["offset"]:
        samples = np.asarray(catalog.samples[:, offset : offset + length], float)
        power = np.abs(np.fft.rfft((samples - samples.mean(axis=1, keepdims=True)) * taper)) ** 2
        rows.append([band.sum(axis=1) for band in np.array_split(power, _BANDS, axis=1)])
    return 10 * np.log10(np.reshape(rows, (start.height, -1)) + 1e-300)


def _lasting_rise(levels: np.ndarray) -> tuple[int, float] | None:
    """Where the level leaves its earlier range for good, and how far above it ends."""
    last = len(levels) - _FEWEST_AFTER
    if last < _FEWEST_BEFORE:
        return None
    end = np.median(levels[-_FEWEST_AFTER:])
    for first in np.unique(np.linspace(_FEWEST_BEFORE, last, _MOST_TRIED).astype(int)).tolist():
        usual, high = np.quantile(levels[:first], [0.5, 0.9])
        deviation = 1.4826 * np.median(np.abs(levels[:first] - usual))
        stays_above = min(levels[first], np.quantile(levels[first:], 0.1)) > high + 2 * deviation
        if stays_above and end - usual > max(_LARGE_DB, _LARGE_DEVIATIONS * deviation):
            while levels[first - 1] > high + 2 * deviation:
                first -= 1
            return first, float(end - usual)
    return None
