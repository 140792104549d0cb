"""The quality of a signal: dead stretches, clipping, and pure tones."""

import numpy as np

from spallbench.dsp.machine_signs import MachineSigns

DEAD_BELOW = 1 / 30  # of the usual RMS
_TONE_BINS = 128  # about ten tones
_FEWEST_LEVELS = 12
_MOST_SAMPLES = 1 << 17
_BLOCK = 64
_SHORTEST_DEAD = 256  # samples
_CONSTANT_SECONDS = 0.02
_QUIET_SECONDS = 0.25  # longer than the gap between two impacts
_TAIL = 10  # distinct values


def dead_stretches(samples: np.ndarray, fs: float) -> list[tuple[int, int]]:
    """Where a sensor gave nothing, as (start, stop) in samples.

    There the signal is constant, or it is far quieter than elsewhere and has lost the signs of a
    machine. A machine that merely runs more quietly keeps them.
    """
    blocks = samples[: len(samples) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    if not len(blocks):
        return []
    parts = np.array_split(blocks, len(samples) // _MOST_SAMPLES + 1)
    levels = np.concatenate([(part - part[:, :1]).std(axis=1, dtype=float) for part in parts])

    def runs(flags: np.ndarray, seconds: float) -> list[list[int]]:
        found = _runs(flags)
        return found[np.diff(found)[:, 0] * _BLOCK >= max(_SHORTEST_DEAD, seconds * fs)].tolist()

    # The level that is kept up for a tenth of the time, or for as long as a dead stretch must last.
    share = min(0.1, _QUIET_SECONDS * fs / len(samples))
    is_quiet = levels < DEAD_BELOW * np.quantile(levels, 1 - share)
    quiet = runs(is_quiet, _QUIET_SECONDS)
    if quiet and not shows_machine(blocks[~is_quiet][: _MOST_SAMPLES // _BLOCK].ravel(), fs):
        quiet = []
    quiet = [run for run in quiet if not shows_machine(blocks[slice(*run)].ravel(), fs)]
    dead = np.zeros(len(blocks), bool)
    for start, stop in quiet + runs(levels == 0, _CONSTANT_SECONDS):
        dead[max(start - 1, 0) : stop + 1] = True  # the blocks at its ends are partly dead
    return [
        (start * _BLOCK, len(samples) if stop == len(blocks) else stop * _BLOCK)
        for start, stop in _runs(dead).tolist()
    ]


def shows_machine(samples: np.ndarray, fs: float) -> bool:
    """Whether a signal has signs of a turning machine, at whatever speed."""
    if has_few_levels(samples) or is_only_tones(samples):
        return False
    return MachineSigns(samples, fs).show_machine(None)


def _runs(flags: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def clipped_samples(samples: np.ndarray) -> int:
    """How many samples lie at the extremes, if more than a converter's steps would explain."""
    lowest, highest = samples.min(), samples.max()
    at_ends = [int(np.count_nonzero(samples == end)) for end in (lowest, highest)]
    symmetric = bool(abs(lowest + highest) < 1e-3 * highest)
    if (ties := sum(at_ends) - 2 + symmetric) < 2:
        return 0
    values, counts = np.unique(samples, return_counts=True)
    if len(values) < 2 * _TAIL:
        return 0
    tail_gap = (values[-1] - values[-_TAIL] + values[_TAIL - 1] - values[0]) / (2 * (_TAIL - 1))
    tie_chance = float(np.diff(values).min() / tail_gap)
    piled_up = any(counts[end] > 10 + 3 * counts[inner] for end, inner in ((0, 1), (-1, -2)))
    if not piled_up and tie_chance**ties > 1e-4:
        return 0
    return sum(count for count in at_ends if count > 1 or symmetric)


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
    """The share of the samples at the highest or the lowest value."""
    return float(np.mean((samples == samples.max()) | (samples == samples.min())))


def has_few_levels(samples: np.ndarray) -> bool:
    """Whether a signal has only a few values, as a converter's last bits have without a sensor."""
    return len(np.unique(samples[:: len(samples) // _MOST_SAMPLES + 1])) < _FEWEST_LEVELS
