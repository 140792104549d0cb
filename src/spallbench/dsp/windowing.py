"""Cutting signals into windows, and scaling those."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def all_windows(samples: np.ndarray, length: int) -> np.ndarray:
    """A view of (channels, samples) as (first sample, channels, length), without a copy."""
    return sliding_window_view(samples, length, axis=1).swapaxes(0, 1)


def standardised(windows: np.ndarray) -> np.ndarray:
    """Windows with zero mean and unit variance along the last axis, as `WindowScaling` gives."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    return centred / centred.std(axis=-1, keepdims=True).clip(1e-18)
