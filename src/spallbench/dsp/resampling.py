"""Bringing signals to one rate without leaving a trace of the rate they came from."""

import math
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# As fractions of the Nyquist frequency. The resampler's own transition lies in the stop band.
PASS_EDGE, STOP_EDGE = 0.8, 0.9
_KAISER_BETA = 7.86  # 80 dB
_BLOCK, _BLOCKS_AT_ONCE = 64, 1 << 14
_LOW_PASS_REACH = 51
_RESAMPLER_REACH = 26
FILTER_REACH = _LOW_PASS_REACH + _RESAMPLER_REACH + 1
"""No output sample depends on input further away than this many output samples."""


def resampled_length(length: int, fs: float, target_fs: float) -> int:
    """The number of samples that `to_common_rate` gives for `length` samples."""
    return math.ceil(length * _ratio(fs, target_fs))


def to_common_rate(samples: np.ndarray, fs: float, target_fs: float) -> np.ndarray:
    """Resample a vector, then low-pass it, whether or not the rate changed.

    Filtering only the resampled signals would mark them, and a network would learn the mark.
    """
    up, down = _ratio(fs, target_fs).as_integer_ratio()
    if up != down:
        from scipy.signal import resample_poly  # slow to import, and seldom needed

        taps = _low_pass_taps(_RESAMPLER_REACH * max(up, down), 1 / max(up, down))
        samples = resample_poly(
            samples.astype(np.float64), up, down, window=taps, padtype="reflect"
        )
    # The convolution as one matrix product over blocks, several times as fast as np.convolve.
    padding = (_LOW_PASS_REACH, _LOW_PASS_REACH + -len(samples) % _BLOCK)
    padded = np.pad(np.asarray(samples, np.float32), padding, mode="reflect")
    blocks = sliding_window_view(padded, _BLOCK + 2 * _LOW_PASS_REACH)[::_BLOCK]
    filtered = np.empty((len(blocks), _BLOCK), np.float32)
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        part = slice(start, start + _BLOCKS_AT_ONCE)
        np.matmul(np.ascontiguousarray(blocks[part]), _low_pass_matrix(), out=filtered[part])
    return filtered.ravel()[: len(samples)]


def _ratio(fs: float, target_fs: float) -> Fraction:
    return Fraction(target_fs / fs).limit_denominator(10_000)


def _low_pass_taps(reach: int, cutoff: float) -> np.ndarray:
    taps = np.sinc(cutoff * np.arange(-reach, reach + 1)) * np.kaiser(2 * reach + 1, _KAISER_BETA)
    return taps / taps.sum()


@cache
def _low_pass_matrix() -> np.ndarray:
    taps = _low_pass_taps(_LOW_PASS_REACH, (PASS_EDGE + STOP_EDGE) / 2)
    shifted = [np.pad(taps, (shift, _BLOCK - 1 - shift)) for shift in range(_BLOCK)]
    return np.stack(shifted, axis=1).astype(np.float32)
