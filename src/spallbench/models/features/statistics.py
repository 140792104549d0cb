"""The time and spectrum features that condition monitoring has long used."""

import numpy as np
from scipy import signal, special

from spallbench.models.features.window_transform import WindowTransform


class Statistics(WindowTransform):
    """A row for each channel: 11 time features, 7 of the spectrum, and each band's share of power.

    Frequencies are fractions of the sampling rate. The mean is left out: it tells of the sensor's
    offset, which identifies a recording and says nothing of the bearing.
    """

    def __init__(self, bands: int = 16) -> None:
        self.bands = bands

    def _matrices(self, windows: np.ndarray) -> np.ndarray:
        length = windows.shape[-1]
        if not 1 <= self.bands <= length // 2:
            raise ValueError(
                f"bands={self.bands} must be from 1 to half the window, {length // 2}."
            )
        centred = windows - windows.mean(axis=-1, keepdims=True)
        power = np.abs(np.fft.rfft(centred * signal.get_window("hann", length))[..., 1:]) ** 2
        shares = power / power.sum(axis=-1, keepdims=True)
        edges = np.arange(self.bands) * shares.shape[-1] // self.bands
        named = time_features(centred) | spectrum_features(shares, np.fft.rfftfreq(length)[1:])
        return np.dstack([*named.values(), np.add.reduceat(shares, edges, axis=-1)])


def time_features(centred: np.ndarray) -> dict[str, np.ndarray]:
    """The time features by name, of windows with zero mean."""
    size, squares = np.abs(centred), centred * centred
    rms, peak, mean_size = np.sqrt(squares.mean(axis=-1)), size.max(axis=-1), size.mean(axis=-1)
    root_amplitude = np.sqrt(size).mean(axis=-1) ** 2
    return {
        "rms": rms,
        "peak": peak,
        "peak_to_peak": np.ptp(centred, axis=-1),
        "mean_absolute": mean_size,
        "root_amplitude": root_amplitude,
        "skewness": (squares * centred).mean(axis=-1) / rms**3,
        "kurtosis": (squares * squares).mean(axis=-1) / rms**4,
        "crest_factor": peak / rms,
        "shape_factor": rms / mean_size,
        "impulse_factor": peak / mean_size,
        "clearance_factor": peak / root_amplitude,
    }


def spectrum_features(shares: np.ndarray, frequencies: np.ndarray) -> dict[str, np.ndarray]:
    """The spectrum's features by name, from each frequency's share of the power."""
    centroid = shares @ frequencies
    distance = frequencies - centroid[..., None]
    second = shares * distance * distance
    spread = np.sqrt(second.sum(axis=-1)).clip(1e-12)
    return {
        "centroid": centroid,
        "rms_frequency": np.hypot(centroid, spread),
        "spread": spread,
        "spectral_skewness": np.vecdot(second, distance) / spread**3,
        "spectral_kurtosis": np.vecdot(second, distance * distance) / spread**4,
        "entropy": special.entr(shares).sum(axis=-1),
        "peak_frequency": frequencies[shares.argmax(axis=-1)],
    }
