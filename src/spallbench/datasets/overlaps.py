"""Finding samples that are stored twice, also if one copy is cut, scaled or rounded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_REACH = 64  # a landmark is the steepest sample this far to both sides
_GAPS = 7  # the gaps between so many landmarks make a signature, of 9 bits each
_PROBE = 512
_AT_ONCE = 1 << 20  # samples
_MOST_LAGS = 4
_SAME = 0.9995  # the correlation of first differences above which two stretches are one


class Overlap(NamedTuple):
    """Two signals that share samples: sample n of `second` is sample n + `lag` of `first`."""

    first: int
    second: int
    lag: int


class Repeat(NamedTuple):
    """The samples from `start` to `stop` are those that came `lag` samples earlier.

    A negative `lag` means a mirror image: sample n is sample `-lag` - n.
    """

    start: int
    stop: int
    lag: int


def find_overlaps(signals: Sequence[np.ndarray]) -> list[Overlap]:
    """Enough pairs to link all signals that share about 2,000 samples or more.

    The positions of peaks survive scaling and rounding, so equal patterns of peaks propose
    pairs, and the samples there decide. The work grows with the samples, not with the pairs.
    """
    marks = [_single_signatures(signal) for signal in signals]
    owner = np.repeat(np.arange(len(signals)), [len(signature) for signature, _ in marks])
    signature, position = (np.concatenate(parts) for parts in zip(*marks, strict=True))
    order = np.argsort(signature, kind="stable")
    equal = np.flatnonzero(signature[order[1:]] == signature[order[:-1]])
    one, other = order[equal], order[equal + 1]
    proposals = np.stack([owner[one], owner[other], position[one] - position[other]], axis=1)
    pairs, example, votes = np.unique(proposals, axis=0, return_index=True, return_counts=True)
    found = {}
    for (first, second, lag), at in zip(pairs[votes > 2].tolist(), example[votes > 2], strict=True):
        start = int(position[other[at]])
        if (first, second) not in found and _agree(
            signals[first][start + lag :], signals[second][start:]
        ):
            found[first, second] = Overlap(first, second, lag)
    return list(found.values())


def find_repeats(signal: np.ndarray) -> list[Repeat]:
    """Where a signal repeats about 2,000 or more of its own samples, as a padded clip does."""
    signature, position = _signatures(signal)
    order = np.argsort(signature, kind="stable")
    equal = np.flatnonzero(signature[order[1:]] == signature[order[:-1]])
    lags, votes = np.unique(position[order[equal + 1]] - position[order[equal]], return_counts=True)
    repeats: list[Repeat] = []
    for lag in lags[np.argsort(-votes)[: min(np.count_nonzero(votes > 2), _MOST_LAGS)]].tolist():
        starts = range(lag, len(signal) - _REACH, _PROBE)
        same = np.array([_agree(signal[at - lag :], signal[at:]) for at in starts], bool)
        edges = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2)
        for start, stop in np.minimum(lag + _PROBE * edges, len(signal)).tolist():
            if stop - start > _PROBE and all(stop <= r.start or r.stop <= start for r in repeats):
                repeats.append(Repeat(start, stop, lag))
    return sorted(repeats) or _mirrored(signal, signature, position)


def _mirrored(signal: np.ndarray, signature: np.ndarray, position: np.ndarray) -> list[Repeat]:
    """The mirror image of a stretch has the same gaps between its peaks, in reverse."""
    weights = 512 ** np.arange(_GAPS)
    gaps = signature[:, None] // weights % 512
    _, one, other = np.intersect1d(signature, gaps[:, ::-1] @ weights, return_indices=True)
    # A peak lies between two samples, which adds one to the sum of a pair's places.
    sums, votes = np.unique(
        position[one] + position[other] + gaps[other].sum(axis=1) + 1, return_counts=True
    )
    if not votes.size or votes.max() <= 4:
        return []
    total = int(sums[votes.argmax()])
    start, stop = total // 2 + 1, min(total + 1, len(signal))
    agrees = stop - start > _PROBE and _agree(signal[start:], signal[total - start :: -1])
    return [Repeat(start, stop, -total)] if agrees else []


def _single_signatures(signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signatures that occur once in the signal, and where."""
    signature, position = _signatures(signal)
    unique, first, counts = np.unique(signature, return_index=True, return_counts=True)
    return unique[counts == 1], position[first[counts == 1]]


def _signatures(signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = range(0, len(signal), _AT_ONCE)
    peaks = np.concatenate([at + _peaks(signal[at : at + _AT_ONCE + 2 * _REACH]) for at in starts])
    if len(peaks) <= _GAPS:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    signatures = sliding_window_view(np.diff(peaks) % 512, _GAPS) @ 512 ** np.arange(_GAPS)
    return signatures, peaks[: len(signatures)]


def _peaks(signal: np.ndarray) -> np.ndarray:
    signal = np.abs(np.diff(signal))  # the same for a copy with another offset or sign
    highest, span = signal, 1  # the maximum over `span` samples, by doubling
    while span < 2 * _REACH:
        highest, span = np.maximum(highest[:-span], highest[span:]), 2 * span
    return _REACH + np.flatnonzero((signal[_REACH:][: len(highest)] == highest) & (highest > 0))


def _agree(one: np.ndarray, other: np.ndarray) -> bool:
    length = min(len(one), len(other), _PROBE)
    a, b = (np.diff(stretch[:length].astype(np.float64)) for stretch in (one, other))
    return bool(abs(a @ b) > _SAME * np.linalg.norm(a) * np.linalg.norm(b))


def common_timelines(count: int, overlaps: Sequence[Overlap]) -> list[tuple[int, int]]:
    """For each of `count` signals: the first one linked to it, and where on that it starts."""
    links: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    for first, second, lag in overlaps:
        links[first].append((second, lag))
        links[second].append((first, -lag))
    placed: dict[int, tuple[int, int]] = {}
    for origin in range(count):
        waiting = [(origin, 0)]
        while waiting:
            index, start = waiting.pop()
            if index not in placed:
                placed[index] = origin, start
                waiting += [(other, start + lag) for other, lag in links[index]]
    return [placed[index] for index in range(count)]
