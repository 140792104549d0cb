"""From a reader and the data settings to a catalog."""

import logging
from collections.abc import Sequence
from typing import Any

import polars as pl
from rich.console import Console
from rich.progress import track

from spallbench.datasets import task
from spallbench.datasets.cache import Cache, Entry
from spallbench.datasets.catalog import SIGNAL_SCHEMA, Catalog
from spallbench.datasets.reader import Reader, Recording
from spallbench.datasets.sources import Source, data_root
from spallbench.errors import InputError, listed, suggest
from spallbench.settings import DataSettings

log = logging.getLogger(__name__)


def load_catalog(reader: Reader, data: DataSettings, progress_bar: bool = False) -> Catalog:
    for channel in data.channels:
        if channel not in reader.sensors:
            hint = suggest(channel, reader.sensors)
            raise InputError(f"data={data.name} has no channel {channel}. {hint}")
    documented = reader.documented()
    present = documented if data.simulated else _find(reader, data)
    task.check_names([*documented, *present], data)
    expected = task.selected(documented, data)
    recordings = sorted(task.selected(present, data), key=lambda recording: recording.name)
    classes = _classes(reader, data, expected, recordings)
    task.check_tags_are_stated(recordings, documented, data)

    cache = Cache()
    source = Source(reader, data, _common_rate(recordings, data), cache)
    console = Console(stderr=True)
    hidden = not (progress_bar and console.is_terminal)
    shown = track(recordings, "Loading", console=console, transient=True, disable=hidden)
    loaded = _without_copies([(recording, source.entry(recording)) for recording in shown], source)

    names = {recording.name for recording in recordings}
    if missing := [recording.name for recording in expected if recording.name not in names]:
        log.info(
            "This copy lacks %d of the task's recordings: %s", len(missing), listed(missing, 5)
        )
    samples = cache.end_to_end([entry for _, entry in loaded])
    return Catalog(_signal_table(loaded, source), samples, classes, missing)


def _find(reader: Reader, data: DataSettings) -> list[Recording]:
    if found := reader.find(data_root(reader, data)):
        return found
    raise InputError(
        f"No {reader.folder} recordings are in {data_root(reader, data)}.\n{_remedy(reader)}"
    )


def _remedy(reader: Reader) -> str:
    return (
        f"{reader.how_to_get}.\nPut the files in that folder, or name theirs with data.root=DIR. "
        "To try the command on simulated signals, add data.simulated=true."
    )


def _classes(
    reader: Reader, data: DataSettings, expected: Sequence[Recording], found: Sequence[Recording]
) -> list[str]:
    labels = (task.label_of(recording, data) for recording in [*expected, *found])
    classes = data.classes or list(dict.fromkeys(labels))
    if len(classes) < 2:
        raise InputError(
            f"The selection leaves fewer than two classes ({listed(classes) or 'none'}). "
            "Widen data.select or data.classes."
        )
    held = {task.label_of(recording, data) for recording in found}
    if absent := [name for name in classes if name not in held]:
        rest = [name for name in classes if name in held]
        where = "the selection" if data.simulated else data_root(reader, data)
        lines = [f"No recording of the class {listed(absent)} is in {where}."]
        if len(rest) > 1:
            lines.append(f'To use the other classes alone, add "data.classes=[{",".join(rest)}]".')
        raise InputError("\n".join(lines if data.simulated else [*lines, _remedy(reader)]))
    return classes


def _common_rate(recordings: Sequence[Recording], data: DataSettings) -> float:
    lowest = min(recording.fs for recording in recordings)
    if data.resample_to and data.resample_to > lowest:
        raise InputError(
            f"data.resample_to={data.resample_to} is above the {lowest:g} Hz of some recordings, "
            f"whose empty upper band would give them away. Set it to {lowest:g} or less."
        )
    return float(data.resample_to or lowest)


def _without_copies(
    loaded: Sequence[tuple[Recording, Entry]], source: Source
) -> list[tuple[Recording, Entry]]:
    """Users' folders often hold a recording twice. It counts once."""
    by_content: dict[tuple[str, ...], tuple[Recording, Entry]] = {}
    by_name: dict[str, Recording] = {}
    for recording, entry in loaded:
        first, _ = by_content.setdefault(tuple(entry.digests), (recording, entry))
        if first is recording:
            first = by_name.setdefault(recording.name, recording)
            conflict = first is not recording and "are one recording but hold different samples"
        else:
            labels = {task.label_of(copy, source.data) for copy in (first, recording)}
            conflict = len(labels) > 1 and "hold the same samples under different labels"
        if conflict:
            pair = f"{source.origin(first)} and {source.origin(recording)}"
            raise InputError(f"{pair} {conflict}. Remove the wrong one.")
    if copies := len(loaded) - len(by_content):
        log.info("Skipped %d copies of recordings that are already in use.", copies)
    return list(by_content.values())


def _signal_table(loaded: Sequence[tuple[Recording, Entry]], source: Source) -> pl.DataFrame:
    rows: list[dict[str, Any]] = []
    offset = 0
    for recording, entry in loaded:
        for channel, content in zip(source.data.channels, entry.digests, strict=True):
            sensor = source.reader.sensors[channel]
            rows.append(
                {
                    "dataset": source.data.name,
                    "rig": source.reader.folder,
                    "bearing": recording.bearing,
                    "recording": recording.name,
                    "condition": recording.condition,
                    "label": task.label_of(recording, source.data),
                    "channel": channel,
                    "fs": source.fs,
                    "length": entry.length,
                    "offset": offset,
                    "shaft_hz": recording.rpm and recording.rpm / 60 * sensor.speed_ratio,
                    **(sensor.orders._asdict() if sensor.orders else {}),
                    "faults": [fault.part for fault in recording.faults],
                    "severity": recording.severity,
                    "digest": content,
                }
            )
        offset += entry.length
    return pl.DataFrame(rows, schema=SIGNAL_SCHEMA)
