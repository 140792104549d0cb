"""What is wrong with a task's signals, and how much their amplitude gives away."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from spallbench.datasets.assembly import Loaded, assemble
from spallbench.datasets.catalog import Catalog
from spallbench.datasets.loading import truncated
from spallbench.datasets.parallel import in_parallel
from spallbench.datasets.reader import Recording
from spallbench.datasets.selection import Selection
from spallbench.dsp.quality import DEAD_BELOW
from spallbench.errors import ConstantSignal, InputError

AMPLITUDE_WINDOW = 1024
_TAIL = 10  # distinct values
_UNLABELLED = "(no label)"


class Level(NamedTuple):
    rms: float
    clipped: int


@dataclass(frozen=True)
class Inspection:
    selection: Selection
    loaded: list[Loaded]  # those that could be read, labelled or not
    catalog: Catalog | None
    unreadable: list[str]  # these stop a job
    duplicates: list[str]
    dead: list[str]
    clipped: list[str]
    amplitude_accuracy: float | None


def inspect(selection: Selection, as_run: bool = False) -> Inspection:
    source, constant = selection.source, []

    def attempt(recording: Recording) -> Loaded | str | None:
        label = selection.label(recording) or _UNLABELLED
        try:
            return Loaded(recording, label, source.entry(recording), source, selection.rig)
        except InputError as error:
            if not (as_run and isinstance(error, ConstantSignal)):
                return str(error)
        constant.append(f"{recording.name}: constant")
        return None

    results = list(in_parallel(attempt, [*selection.recordings, *selection.unlabelled]))
    loaded = [result for result in results if isinstance(result, Loaded)]
    unreadable = [result for result in results if isinstance(result, str)]
    unreadable += truncated(loaded)
    if not loaded:
        return Inspection(selection, [], None, unreadable, [], [], [], None)

    labels = {item.label for item in loaded}
    classes = [name for name in (*selection.classes, _UNLABELLED) if name in labels]
    # Numbered, since two files may hold one recording.
    numbered = [
        item._replace(recording=replace(item.recording, name=str(n)))
        for n, item in enumerate(loaded)
    ]
    catalog = assemble(numbered, classes, source.data.resample_to)
    signals = [(item, index) for item in loaded for index in range(len(source.channels))]
    names = [_name(item, index) for item, index in signals]
    levels = list(in_parallel(lambda signal: _level(raw_samples(*signal)), signals))
    peers = defaultdict(list)
    for (item, index), level in zip(signals, levels, strict=True):
        peers[item.recording.bearing, index].append(level.rms)
    usual = {key: float(np.median(values)) for key, values in peers.items()}
    dead = [
        f"{name}: RMS {level.rms:.2g}, against {median:.2g} in its bearing's other recordings"
        for name, (item, index), level in zip(names, signals, levels, strict=True)
        if level.rms < DEAD_BELOW * (median := usual[item.recording.bearing, index])
    ]
    clipped = [
        f"{name}: {level.clipped:,} samples at the limit"
        for name, level in zip(names, levels, strict=True)
        if level.clipped
    ]
    duplicates = [f"{names[a]} and {names[b]}" for a, b in _duplicate_pairs(catalog)]
    accuracy = amplitude_accuracy(catalog, selection.classes)
    return Inspection(
        selection,
        loaded,
        catalog,
        unreadable,
        duplicates,
        sorted(constant) + dead,
        clipped,
        accuracy,
    )


def raw_samples(item: Loaded, channel: int) -> np.ndarray:
    """As read, before resampling and the low-pass."""
    return np.array(item.source.cache.samples(item.entry.key, len(item.entry.digests))[channel])


def amplitude_accuracy(catalog: Catalog, classes: list[str]) -> float | None:
    """Balanced accuracy of guessing the label from the first channel's RMS, under `split=time`.

    A window gets the class whose training windows lie densest around its level.
    """
    sides: tuple[list[np.ndarray], list[np.ndarray]] = ([], [])
    for label, offset, length in catalog.recordings.select("label", "offset", "length").iter_rows():
        count = length // AMPLITUDE_WINDOW
        if label in classes and count > 1:
            windows = catalog.samples[0, offset:][: count * AMPLITUDE_WINDOW].reshape(count, -1)
            rows = np.stack([windows.std(axis=1), np.full(count, classes.index(label))], axis=1)
            for side, part in zip(sides, np.split(rows, [max(1, int(0.7 * count))]), strict=True):
                side.append(part)
    if not sides[0]:
        return None
    (train_rms, train_label), (test_rms, test_label) = (np.concatenate(side).T for side in sides)
    present = np.unique(train_label)
    if len(present) < 2:
        return None
    distances = [_distance_to_neighbours(train_rms[train_label == c], test_rms) for c in present]
    guess = present[np.argmin(distances, axis=0)]
    return float(np.mean([(guess[test_label == c] == c).mean() for c in present]))


def _distance_to_neighbours(known: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """How far the nearest tenth of `known` reaches from each value, on a logarithmic scale."""
    from scipy.spatial import KDTree

    quantiles = np.quantile(np.log(known + 1e-30), np.linspace(0, 1, 100))
    return KDTree(quantiles[:, None]).query(np.log(asked + 1e-30)[:, None], k=[10])[0][:, 0]


def _name(item: Loaded, channel: int) -> str:
    source = item.source
    name = source.origin(item.recording, source.channels[channel : channel + 1])
    return f"{name} ({source.channels[channel]})" if len(source.channels) > 1 else name


def _level(samples: np.ndarray) -> Level:
    """Clipped means more ties at the extremes than a converter's steps would cause by chance."""
    values, counts = np.unique(samples, return_counts=True)
    if len(values) < 2 * _TAIL:
        return Level(float(samples.std()), 0)
    tail_gap = (values[-1] - values[-_TAIL] + values[_TAIL - 1] - values[0]) / (2 * (_TAIL - 1))
    tie_chance = float(np.diff(values).min() / tail_gap)
    symmetric = abs(values[0] + values[-1]) < 1e-3 * values[-1]
    ties = int(counts[0] + counts[-1] - 2 + symmetric)
    piled_up = any(counts[end] > 10 + 3 * counts[inner] for end, inner in ((0, 1), (-1, -2)))
    if not piled_up and (ties < 2 or tie_chance**ties > 1e-4):
        return Level(float(samples.std()), 0)
    return Level(float(samples.std()), int(sum(n for n in counts[[0, -1]] if n > 1 or symmetric)))


def _duplicate_pairs(catalog: Catalog) -> list[tuple[int, int]]:
    pairs = {(first, second) for first, second, _ in catalog.overlaps}
    seen: dict[str, int] = {}
    for row, content in enumerate(catalog.signals["digest"]):
        if content in seen:
            pairs.add((seen[content], row))
        seen[content] = row
    return sorted(pairs)
