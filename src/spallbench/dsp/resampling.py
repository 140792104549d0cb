"""Bringing signals to one rate without leaving a trace of the rate they came from."""

from fractions import Fraction

import numpy as np
from scipy import signal

# As fractions of the Nyquist frequency. The resampler's own transition lies in the stop band.
PASS_EDGE, STOP_EDGE = 0.8, 0.9
_KAISER = ("kaiser", 7.86)  # 80 dB
_LOW_PASS_REACH = 51
_RESAMPLER_REACH = 26
FILTER_REACH = _LOW_PASS_REACH + _RESAMPLER_REACH + 1
"""No output sample depends on input further away than this many output samples."""


def to_common_rate(samples: np.ndarray, fs: float, target_fs: float) -> np.ndarray:
    """Downsample along the last axis, then low-pass, whether or not the rate changed.

    Filtering only the resampled signals would mark them, and a network would learn the mark.
    """
    ratio = Fraction(target_fs / fs).limit_denominator(10_000)
    up, down = ratio.numerator, ratio.denominator
    samples = samples.astype(np.float64)
    if ratio != 1:
        taps = signal.firwin(2 * _RESAMPLER_REACH * down + 1, 1 / down, window=_KAISER)
        samples = signal.resample_poly(samples, up, down, axis=-1, window=taps, padtype="reflect")
    taps = signal.firwin(2 * _LOW_PASS_REACH + 1, (PASS_EDGE + STOP_EDGE) / 2, window=_KAISER)
    padded = np.pad(samples, [(0, 0), (_LOW_PASS_REACH, _LOW_PASS_REACH)], mode="reflect")
    return np.array([np.convolve(row, taps, mode="valid") for row in padded], dtype=np.float32)
