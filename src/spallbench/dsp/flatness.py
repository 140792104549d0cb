"""Finding signals that hold no vibration: those of a dead sensor, and pure tones."""

import numpy as np

DEAD_BELOW = 1 / 30  # of the usual RMS of the same bearing and channel
_TONE_BINS = 128  # about ten tones
_MOST_SAMPLES = 1 << 17


def constant_windows(windows: np.ndarray) -> np.ndarray:
    """The numbers of the windows with a channel that varies by no more than float32's rounding."""
    highest, lowest = windows.max(axis=-1), windows.min(axis=-1)
    return np.flatnonzero((highest - lowest <= 1e-6 * np.abs(highest)).any(axis=1))


def is_only_tones(samples: np.ndarray) -> bool:
    """Whether a few sines hold nearly all the power, as from a generator and from no machine."""
    if len(samples) < 8 * _TONE_BINS:
        return False
    middle = samples[max(len(samples) - _MOST_SAMPLES, 0) // 2 :][:_MOST_SAMPLES].astype(float)
    tapered = (middle - middle.mean()) * np.hanning(len(middle)) ** 2
    power = np.sort(np.abs(np.fft.rfft(tapered)) ** 2)
    return bool(power[:-_TONE_BINS].sum() < 1e-4 * power.sum())
