"""Which recordings a job uses, and their labels."""

from collections.abc import Sequence

from spallbench.datasets.reader import Recording
from spallbench.errors import InputError, listed, suggest
from spallbench.settings import DataSettings


def label_of(recording: Recording, data: DataSettings) -> str:
    return "_".join(str(recording.tags[tag]) for tag in data.label if tag in recording.tags)


def selected(recordings: Sequence[Recording], data: DataSettings) -> list[Recording]:
    """A filter passes the recordings that lack its tag: a healthy bearing has no fault size."""
    return [
        recording
        for recording in recordings
        if all(
            values is None or tag not in recording.tags or recording.tags[tag] in values
            for tag, values in data.select.items()
        )
        and (data.classes is None or label_of(recording, data) in data.classes)
    ]


def check_names(known: Sequence[Recording], data: DataSettings) -> None:
    """Refuse tags, values and classes that no recording has; they would select nothing."""
    tags = list(dict.fromkeys(tag for recording in known for tag in recording.tags))
    for tag in [*data.label, *data.select]:
        if tag not in tags:
            raise InputError(f"data={data.name} has no tag {tag}. {suggest(tag, tags)}")
    for tag, values in data.select.items():
        possible = dict.fromkeys(r.tags[tag] for r in known if tag in r.tags)
        for value in values or []:
            if value not in possible:
                shown = f"{value:g}" if isinstance(value, float) else value
                raise InputError(
                    f"data.select.{tag}={shown} matches nothing. Choose from: {listed(possible)}."
                )
    labels = dict.fromkeys(label_of(recording, data) for recording in known)
    for name in data.classes or []:
        if name not in labels:
            raise InputError(f"data={data.name} has no class {name}. {suggest(name, labels)}")


def check_tags_are_stated(
    recordings: Sequence[Recording], documented: Sequence[Recording], data: DataSettings
) -> None:
    """Some copies omit a fact that every recording has; a filter on it would pass them all."""
    for tag, values in data.select.items():
        universal = all(tag in recording.tags for recording in documented)
        silent = next((r for r in recordings if tag not in r.tags), None)
        if values is not None and universal and silent:
            raise InputError(
                f"Recording {silent.name} does not state its {tag}. Set data.select.{tag}=null."
            )
    for recording in recordings:
        if not label_of(recording, data):
            raise InputError(
                f"Recording {recording.name} has no {listed(data.label)} to take its label from. "
                "Add another tag to data.label, or leave the recording out."
            )
