"""The frequencies of the power grid, which reach a recording through the air and the ground."""

import numpy as np

MAINS_HZ = (50, 60)
DRIFT = 0.005  # the most by which a grid strays from its frequency
LOCKED = 0.002  # and what it keeps to for nearly all of the time


def near_harmonic(hz: np.ndarray, base_hz: float, share: float, margin_hz: float = 0) -> np.ndarray:
    """Whether each frequency is a multiple of `base_hz`, within a `share` and a margin."""
    multiples = np.rint(hz / base_hz).clip(1) * base_hz
    return np.abs(hz - multiples) <= share * multiples + margin_hz


def is_mains(hz: np.ndarray, share: float, margin_hz: float = 0) -> np.ndarray:
    """Whether each frequency is a harmonic of either grid."""
    return np.any([near_harmonic(hz, mains, share, margin_hz) for mains in MAINS_HZ], axis=0)
