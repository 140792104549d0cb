"""One attribution, spread over time, over frequency and over the envelope's frequency."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from spallbench.dsp.envelope import hilbert_envelope


class Views(NamedTuple):
    """An attribution along each of the three axes. All three have the same sum."""

    time: np.ndarray
    frequency: np.ndarray
    envelope: np.ndarray


def product_views(windows: np.ndarray, gradients: np.ndarray) -> Views:
    """The sum of `windows * gradients` by sample, Fourier coefficient and envelope coefficient.

    A window is its mean plus envelope times carrier. With the carrier fixed, the gradient for the
    envelope is `gradients * carrier`. The mean's part joins the envelope's bin 0.
    """
    mean = windows.mean(axis=-1, keepdims=True)
    # Of the whole band: a filtered signal would leave part of the attribution unaccounted for.
    envelope = hilbert_envelope(windows - mean)
    carrier = _ratio(windows - mean, envelope)
    by_envelope = _by_frequency(envelope, gradients * carrier)
    by_envelope[..., 0] += (mean * gradients).sum(axis=-1)
    return Views(windows * gradients, _by_frequency(windows, gradients), by_envelope)


def weighted_views(
    windows: np.ndarray, over_time: np.ndarray | None, over_frequency: np.ndarray | None
) -> Views:
    """Views of (n, channels, samples) from a weight for each sample, each frequency, or both.

    A view that is not given shows how the power of the weighted signal is spread. The channels
    share the weights equally.
    """
    given = over_frequency if over_time is None else over_time
    assert given is not None
    total = given.sum(axis=-1)[:, None, None] / windows.shape[1]
    weighted = windows - windows.mean(axis=-1, keepdims=True)
    if over_frequency is not None:
        spectrum = fft.rfft(weighted) * np.sqrt(over_frequency[:, None])
        weighted = fft.irfft(spectrum, windows.shape[-1])
    if over_time is not None:
        weighted = weighted * np.sqrt(over_time[:, None])
    envelope = hilbert_envelope(weighted)
    envelope -= envelope.mean(axis=-1, keepdims=True)
    shapes = (
        weighted**2 if over_time is None else over_time[:, None],
        _by_frequency(weighted, weighted) if over_frequency is None else over_frequency[:, None],
        _by_frequency(envelope, envelope),
    )
    totals = total.repeat(windows.shape[1], axis=1)
    return Views(*(totals * _ratio(shape, shape.sum(axis=-1, keepdims=True)) for shape in shapes))


def _by_frequency(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The terms of their dot product in the Fourier basis (Parseval's theorem)."""
    samples = first.shape[-1]
    terms = (fft.rfft(first) * fft.rfft(second).conj()).real / samples
    terms[..., 1 : (samples + 1) // 2] *= 2  # for the negative frequencies
    return terms


def _ratio(values: np.ndarray, divisors: np.ndarray) -> np.ndarray:
    return values / np.where(divisors > 0, divisors, 1)
