"""Finding signals that hold no vibration: those of a dead sensor, and pure tones."""

import numpy as np

DEAD_BELOW = 1 / 30  # of the usual RMS of the same bearing and channel
_TONE_BINS = 128  # about ten tones
_FEWEST_LEVELS = 12
_MOST_SAMPLES = 1 << 17


def constant_windows(windows: np.ndarray) -> np.ndarray:
    """The numbers of the windows with a channel that varies by no more than float32's rounding."""
    highest, lowest = windows.max(axis=-1), windows.min(axis=-1)
    return np.flatnonzero((highest - lowest <= 1e-6 * np.abs(highest)).any(axis=1))


def split_off_tones(samples: np.ndarray) -> tuple[float, np.ndarray]:
    """The share of the power outside the strongest sines, and the signal's middle without them."""
    if len(samples) < 8 * _TONE_BINS:
        return 1.0, samples
    middle = samples[max(len(samples) - _MOST_SAMPLES, 0) // 2 :][:_MOST_SAMPLES].astype(float)
    spectrum = np.fft.rfft((middle - middle.mean()) * np.hanning(len(middle)) ** 2)
    power = np.abs(spectrum) ** 2
    tones = np.argpartition(power, -_TONE_BINS)[-_TONE_BINS:]
    spectrum[tones] = 0
    rest = np.delete(power, tones).sum() / (power.sum() or 1)
    return float(rest), np.fft.irfft(spectrum, len(middle)).astype(np.float32)


def is_only_tones(samples: np.ndarray) -> bool:
    """Whether a few sines hold nearly all the power, as from a generator and from no machine."""
    return split_off_tones(samples)[0] < 1e-4


def share_at_rails(samples: np.ndarray) -> float:
    """Of the samples at the highest or the lowest value."""
    return float(np.mean((samples == samples.max()) | (samples == samples.min())))


def has_few_levels(samples: np.ndarray) -> bool:
    """As the converter's last bits have without a sensor."""
    return len(np.unique(samples[:: len(samples) // _MOST_SAMPLES + 1])) < _FEWEST_LEVELS
