"""Recordings that have been read, brought together as one catalog."""

import logging
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from spallbench.datasets.catalog import SIGNAL_SCHEMA, Catalog
from spallbench.datasets.overlaps import Overlap, common_timelines, find_overlaps
from spallbench.datasets.parallel import in_parallel
from spallbench.datasets.reader import Recording
from spallbench.datasets.sources import LARGE_FILE_BYTES, Entry, Source
from spallbench.digests import digest
from spallbench.dsp.resampling import resampled_length, to_common_rate
from spallbench.errors import InputError, listed

log = logging.getLogger(__name__)


class Loaded(NamedTuple):
    """A recording that has been read, with its label and its entry in the cache."""

    recording: Recording
    label: str
    entry: Entry
    source: Source
    rig: str | None
    held_out: bool = False


def assemble(loaded: Sequence[Loaded], classes: list[str], resample_to: float | None) -> Catalog:
    """Bring the recordings to one rate, end to end, so that one indexing step cuts a batch."""
    fs = _common_rate(loaded, resample_to)
    cache, channels = loaded[0].source.cache, len(loaded[0].entry.digests)
    lengths = [resampled_length(item.entry.length, item.entry.fs, fs) for item in loaded]
    offsets = np.cumsum([0, *lengths]).tolist()
    key = digest([fs, [item.entry.key for item in loaded]])

    def prepare(which: tuple[int, Loaded]) -> np.ndarray:
        channel, item = which
        return to_common_rate(item.source.samples(item.entry)[channel], item.entry.fs, fs)

    def describe(samples: np.ndarray) -> dict[str, Any]:
        rows, spans = np.asarray(samples).reshape(channels, -1), pairwise(offsets)
        return {"overlaps": find_overlaps([row for a, b in spans for row in rows[:, a:b]])}

    # The low-pass alone is so quick that threads only get in each other's way.
    resampled = any(item.entry.fs != fs for item in loaded)
    each = in_parallel if resampled and 4 * max(lengths) < LARGE_FILE_BYTES else map
    parts = product(range(channels), loaded)
    samples, facts, is_new = cache.once(key, lambda: each(prepare, parts), describe)
    if is_new:
        cache.succeed(_task_of(loaded), key)
        cache.trim(cache.limit, {key, *(item.entry.key for item in loaded)})
    overlaps = [Overlap(*overlap) for overlap in facts["overlaps"]]
    between = [Overlap(a // channels, b // channels, lag) for a, b, lag in overlaps]
    if shared := [(a, b) for a, b, _ in between if a != b]:
        pairs = (f"{loaded[a].recording.name} and {loaded[b].recording.name}" for a, b in shared)
        log.warning("These recordings share samples: %s", listed(dict.fromkeys(pairs), 3))
    rows = [
        {
            **row,
            "fs": fs,
            "length": length,
            "offset": offset,
            "origin": origin,
            "origin_start": start,
        }
        for item, length, offset, (origin, start) in zip(
            loaded, lengths, offsets, common_timelines(len(loaded), between), strict=False
        )
        for row in _signal_rows(item)
    ]
    table = pl.DataFrame(rows, schema=SIGNAL_SCHEMA)
    return Catalog(
        table,
        samples.reshape(channels, -1),
        classes,
        overlaps=overlaps,
        dead=_at_common_rate(loaded, fs, "dead"),
        clipped={i.recording.name: sum(i.entry.clipped) for i in loaded if any(i.entry.clipped)},
        repeats=_at_common_rate(loaded, fs, "repeats"),
        unstated_bearings={i.recording.bearing for i in loaded if not i.recording.bearing_stated},
    )


def _task_of(loaded: Sequence[Loaded]) -> str:
    """What stays the same when a folder gains files, or its files are edited."""
    choice = {"root", "select", "classes", "label", "simulated", "simulation", "resample_to"}
    sources = dict.fromkeys(item.source for item in loaded)
    return digest([[source.reading, source.data.model_dump(include=choice)] for source in sources])


def _at_common_rate(loaded: Sequence[Loaded], fs: float, fact: str) -> dict[str, list[list[int]]]:
    return {
        item.recording.name: [
            [resampled_length(n, item.entry.fs, fs) for n in positions] for positions in found
        ]
        for item in loaded
        if (found := getattr(item.entry, fact))
    }


def _common_rate(loaded: Sequence[Loaded], resample_to: float | None) -> float:
    rates = sorted({item.entry.fs for item in loaded})
    if resample_to and resample_to > rates[0]:
        raise InputError(
            f"data.resample_to={resample_to} is above the {rates[0]:g} Hz of some recordings, "
            f"whose empty upper band would give them away. Set it to {rates[0]:g} or less."
        )
    fs = float(resample_to or rates[0])
    if rates[-1] > 1000 * fs:
        raise InputError(f"Rates of {rates[-1]:g} and {fs:g} Hz are too far apart. Check them.")
    if len(rates) > 1:
        log.info("Rates of %s Hz are resampled to %g Hz.", listed((f"{r:g}" for r in rates), 5), fs)
    return fs


def _signal_rows(item: Loaded) -> Iterator[dict[str, Any]]:
    recording, data = item.recording, item.source.data
    group = recording.tags.get(data.bearing_group or "")
    entry = item.entry
    for channel, content, level in zip(
        item.source.channels, entry.digests, entry.levels, strict=True
    ):
        sensor = item.source.sensor(recording, channel)
        yield {
            "dataset": data.name,
            "rig": item.rig,
            "held_out": item.held_out,
            "bearing": recording.bearing,
            "bearing_group": None if group is None else str(group),
            "recording": recording.name,
            "condition": recording.condition,
            "label": item.label,
            "channel": channel,
            "shaft_hz": sensor.shaft_hz(recording.rpm),
            **(sensor.orders._asdict() if sensor.orders else {}),
            "faults": None if recording.faults is None else [f.part for f in recording.faults],
            "severity": recording.severity,
            "time": recording.time,
            "position": recording.position,
            "level": level,
            "digest": content,
        }
