"""Reading the selected recordings, each once and whole."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from spallbench.datasets.assembly import Loaded, assemble
from spallbench.datasets.catalog import Catalog
from spallbench.datasets.parallel import in_parallel
from spallbench.datasets.reader import Reader, Recording
from spallbench.datasets.selection import Selection, select
from spallbench.datasets.sources import Entry
from spallbench.errors import ConstantSignal, InputError, listed
from spallbench.settings import DataSettings

log = logging.getLogger(__name__)


def load_catalog(reader: Reader, data: DataSettings, progress_bar: bool = False) -> Catalog:
    selection = select(reader, data)
    selection.require_all_classes()
    loaded, copies = without_copies(load(selection, progress_bar))
    catalog = assemble(loaded, selection.classes, data.resample_to)
    return replace(catalog, missing=selection.missing, skipped_copies=copies)


def load(
    selection: Selection, progress_bar: bool = False, constant: list[str] | None = None
) -> list[Loaded]:
    """Given the list `constant`, such recordings are named there instead of stopping the job."""
    source, recordings = selection.source, selection.recordings

    def read(recording: Recording) -> Entry | None:
        try:
            return source.entry(recording)
        except ConstantSignal:
            if constant is None:
                raise
            return None

    entries = in_parallel(read, recordings)
    if progress_bar:
        entries = _with_bar(entries, len(recordings))
    loaded = []
    for recording, entry in zip(recordings, entries, strict=True):
        if entry:
            loaded.append(
                Loaded(recording, selection.label(recording), entry, source, selection.rig)
            )
        elif constant is not None:
            constant.append(recording.name)
    if problems := truncated(loaded):
        raise InputError(problems[0])
    notes = defaultdict(list)
    for item in loaded:
        if item.entry.note:
            notes[item.entry.note].append(item.recording.name)
    for note, names in list(notes.items())[:5]:
        log.warning("%s: %s.", listed(names, 3), note)
    return loaded


def truncated(loaded: Sequence[Loaded]) -> list[str]:
    """A text file cut between two digits still parses; only its length tells."""
    if not loaded or not loaded[0].source.reader.equal_lengths:
        return []
    lengths = Counter(item.entry.length for item in loaded)
    usual = max(lengths, key=lambda length: (lengths[length], length))
    return [
        f"{_origin(item)} is truncated: it has {item.entry.length:,} samples, and other recordings "
        f"{usual:,}. Replace it, or remove the recording."
        for item in loaded
        if item.entry.length < usual
    ]


def without_copies(loaded: Sequence[Loaded]) -> tuple[list[Loaded], dict[str, str]]:
    """Users' folders often hold a recording twice. It counts once, and the copies are named."""
    by_content: dict[tuple[str, ...], Loaded] = {}
    by_name: dict[str, Loaded] = {}
    copies = {}
    for item in loaded:
        first = by_content.setdefault(tuple(item.entry.digests), item)
        if first is item:
            first = by_name.setdefault(item.recording.name, item)
            conflict = first is not item and "are one recording but hold different samples"
        else:
            differing = [
                what for what, value in _facts(item).items() if _facts(first)[what] != value
            ]
            conflict = bool(differing) and f"hold the same samples under different {differing[0]}"
            copies[_origin(item)] = _origin(first)
        if conflict:
            raise InputError(
                f"{_origin(first)} and {_origin(item)} {conflict}. Remove the wrong one."
            )
    if copies:
        pairs = (f"{copy} = {original}" for copy, original in copies.items())
        log.info("Skipped %d duplicates, with the same samples: %s", len(copies), listed(pairs, 2))
    return list(by_content.values()), copies


def _with_bar(entries: Iterator[Entry | None], total: int) -> Iterator[Entry | None]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    hidden = not console.is_terminal
    yield from track(entries, "  Reading", total, console=console, transient=True, disable=hidden)


def _origin(item: Loaded) -> str:
    return item.source.origin(item.recording)


def _facts(item: Loaded) -> dict[str, object]:
    recording = item.recording
    return {"labels": item.label, "bearings": recording.bearing, "conditions": recording.condition}
