"""Finding the windows of a dead sensor."""

import numpy as np

DEAD_BELOW = 1 / 30  # of the usual RMS of the same bearing and channel


def constant_windows(windows: np.ndarray) -> np.ndarray:
    """The numbers of the windows with a channel that varies by no more than float32's rounding."""
    highest, lowest = windows.max(axis=-1), windows.min(axis=-1)
    return np.flatnonzero((highest - lowest <= 1e-6 * np.abs(highest)).any(axis=1))
