"""The recordings of a task that are at hand, before any sample is read."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from spallbench.datasets import task
from spallbench.datasets.locations import data_root
from spallbench.datasets.reader import Reader, Recording
from spallbench.datasets.readers.library import BuiltCopy, built_copy
from spallbench.datasets.sources import Source
from spallbench.errors import InputError, listed, suggest
from spallbench.settings import DataSettings

log = logging.getLogger(__name__)

MAX_RECORDINGS = 100_000


@dataclass(frozen=True)
class Selection:
    """The recordings that a job's data settings choose from this copy, and what it lacks."""

    source: Source
    root: Path
    rig: str | None  # None for a user's own
    recordings: list[Recording]
    unlabelled: list[Recording]
    classes: list[str]  # those present
    absent_classes: list[str]
    missing: list[str]  # documented recordings of the task that this copy lacks

    @property
    def names(self) -> list[str]:
        return [recording.name for recording in self.recordings]

    def label(self, recording: Recording) -> str:
        return task.label_of(recording, self.source.data)

    def require_all_classes(self) -> None:
        data, lines = self.source.data, []
        if absent := [name for name in self.absent_classes if name not in data.optional_classes]:
            where = "the selection" if data.simulated else self.root
            lines.append(f"No recording of the class {listed(absent)} is in {where}.")
            if len(self.classes) > 1:
                lines.append(task.without_classes(self.classes, absent))
            raise InputError(
                "\n".join(lines if data.simulated else [*lines, _remedy(self.source.reader)])
            )
        if len(self.classes) < 2:
            raise InputError(
                f"The selection leaves fewer than two classes ({listed(self.classes) or 'none'}). "
                "Widen data.select or data.classes, or change data.label."
            )


def select(
    reader: Reader, data: DataSettings, snapshots: bool = False, only: Collection[str] | None = None
) -> Selection:
    """The recordings that `data` chooses among those that the reader finds.

    `snapshots` keeps the recordings that have no label. `only` has the names to choose from.
    """
    for channel in data.channels or []:
        if reader.sensors and channel not in reader.sensors:
            hint = suggest(channel, reader.sensors)
            raise InputError(f"data={data.name} has no channel {channel}. {hint}")
    documented, root = reader.documented(), data_root(reader.folder, data.root)
    rig = reader.library_name or (reader.folder if documented else None)
    if data.simulated and not documented:
        raise InputError(f"The simulator knows nothing of data={data.name}. Use data=synthetic.")
    reader, present = (
        (reader, documented) if data.simulated else _find(reader, data, root, snapshots)
    )
    present = [recording for recording in present if only is None or recording.name in only]
    task.check_names([*documented, *present], data)
    expected = task.selected(documented, data)
    chosen = sorted(task.selected(present, data), key=lambda recording: recording.name)
    task.check_tags_are_stated(chosen, documented, data)
    if len(chosen) > MAX_RECORDINGS:
        raise InputError(
            f"{len(chosen):,} recordings are above the limit of {MAX_RECORDINGS:,}. "
            "Narrow data.select or data.root."
        )
    held = _labels(chosen, data)
    wanted = data.classes or list(dict.fromkeys([*_labels(expected, data), *held]))
    names = {recording.name for recording in chosen}
    missing = [recording.name for recording in expected if recording.name not in names]
    if missing:
        log.info(
            "This copy lacks %d of the task's recordings: %s", len(missing), listed(missing, 5)
        )
    unlabelled = [r for r in chosen if not (snapshots or task.label_of(r, data))]
    if unlabelled:
        log.info(
            "Set aside %d recordings that have no label: %s",
            len(unlabelled),
            listed((recording.name for recording in unlabelled), 3),
        )
    return Selection(
        source=Source(reader, data),
        root=root,
        rig=rig,
        recordings=[r for r in chosen if snapshots or task.label_of(r, data)],
        unlabelled=unlabelled,
        classes=[name for name in wanted if name in held],
        absent_classes=[name for name in wanted if name not in held],
        missing=missing,
    )


def _labels(recordings: Sequence[Recording], data: DataSettings) -> dict[str, None]:
    return dict.fromkeys(filter(None, (task.label_of(recording, data) for recording in recordings)))


def _find(
    reader: Reader, data: DataSettings, root: Path, snapshots: bool
) -> tuple[Reader, list[Recording]]:
    """The original files if there are any, else the copy that bearing-datasets built."""
    if found := (reader.find_snapshots if snapshots else reader.find)(root):
        return reader, found
    if place := reader.library_name and built_copy(reader.library_name, root, data.root is None):
        copy = BuiltCopy(reader, place)
        if found := copy.find(place):
            return copy, found
    raise InputError(f"No recordings of data={data.name} are in {root}.\n{_remedy(reader)}")


def _remedy(reader: Reader) -> str:
    simulate = " To try the command on simulated signals, add data.simulated=true."
    return (
        f"{reader.about.how_to_get}.\nPut the files in that folder, or name theirs with "
        f"data.root=DIR.{simulate if reader.sensors else ''}"
    )
