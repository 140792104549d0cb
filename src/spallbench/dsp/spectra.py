"""Amplitude spectra of a signal and of its envelope."""

import numpy as np
from scipy import signal

from spallbench.dsp.envelope import hilbert_envelope


def spectrum(samples: np.ndarray, fs: float, resolution_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and amplitudes averaged over segments; a sine shows its own amplitude."""
    segment = min(len(samples), max(16, round(fs / resolution_hz)))
    hz, power = signal.welch(samples, fs, nperseg=segment, scaling="spectrum")
    return hz, np.sqrt(2 * power)


def resonance_envelope(samples: np.ndarray, fs: float) -> np.ndarray:
    """The envelope above a tenth of the rate, where impacts ring and shaft harmonics do not."""
    sections = signal.butter(4, fs / 10, "highpass", fs=fs, output="sos")
    return hilbert_envelope(signal.sosfilt(sections, samples - samples.mean()))
