"""Finding a signal that is stored twice, also if one copy is cut, scaled or rounded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_REACH = 64  # a landmark is the steepest sample this far to both sides
_GAPS = 7  # the gaps between so many landmarks make a signature, of 9 bits each
_PROBE = 512
_SAME = 0.9995  # the correlation of first differences above which two stretches are one


class Overlap(NamedTuple):
    """Sample n of the signal `second` is sample n + `lag` of the signal `first`."""

    first: int
    second: int
    lag: int


def find_overlaps(signals: Sequence[np.ndarray]) -> list[Overlap]:
    """Enough pairs to link all signals that share about 2,000 samples or more.

    The positions of peaks survive scaling and rounding, so equal patterns of peaks propose
    pairs, and the samples there decide. The work grows with the samples, not with the pairs.
    """
    marks = [_signatures(signal) for signal in signals]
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


def _signatures(signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signatures that occur once in the signal, and where."""
    signal = np.abs(np.diff(signal))  # the same for a copy with another offset or sign
    highest, span = signal, 1  # the maximum over `span` samples, by doubling
    while span < 2 * _REACH:
        highest, span = np.maximum(highest[:-span], highest[span:]), 2 * span
    peaks = _REACH + np.flatnonzero(signal[_REACH:][: len(highest)] == highest)
    if len(peaks) <= _GAPS:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    signatures = sliding_window_view(np.diff(peaks) % 512, _GAPS) @ 512 ** np.arange(_GAPS)
    unique, first, counts = np.unique(signatures, return_index=True, return_counts=True)
    return unique[counts == 1], peaks[first[counts == 1]]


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
