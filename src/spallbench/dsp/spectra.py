"""Amplitude spectra of a signal and of its envelope."""

import numpy as np
from scipy import signal


def spectrum(samples: np.ndarray, fs: float, resolution_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and amplitudes averaged over segments; a sine shows its own amplitude."""
    segment = min(len(samples), max(16, round(fs / resolution_hz)))
    hz, power = signal.welch(samples, fs, nperseg=segment, scaling="spectrum")
    return hz, np.sqrt(2 * power)


def envelope(samples: np.ndarray, fs: float) -> np.ndarray:
    """Of the band above a tenth of the rate, where impacts ring and shaft harmonics do not."""
    sections = signal.butter(4, fs / 10, "highpass", fs=fs, output="sos")
    return np.abs(signal.hilbert(signal.sosfilt(sections, samples - samples.mean())))
