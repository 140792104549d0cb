"""Which recordings a job uses, and their labels."""

import re
from collections.abc import Iterable, Sequence

from spallbench.datasets.reader import Recording, parts_label
from spallbench.errors import InputError, listed, suggest
from spallbench.settings import DataSettings


def label_of(recording: Recording, data: DataSettings) -> str:
    """A recording's class: its `data.label` tags, joined. Empty if it has none of them."""
    return "_".join(str(recording.tags[tag]) for tag in data.label if tag in recording.tags)


def readings(recordings: Sequence[Recording]) -> list[str]:
    """How each label was understood."""
    found = {recording.tags["label"]: meaning_of(recording) for recording in recordings}
    return [f"{label} = {meaning}" for label, meaning in found.items() if label]


def meaning_of(recording: Recording) -> str:
    """A recording's faulty parts as a label such as `inner+outer`, or `unknown`."""
    return "unknown" if recording.faults is None else parts_label(recording.faults)


def selected(recordings: Sequence[Recording], data: DataSettings) -> list[Recording]:
    """The recordings that pass `data.select` and `data.classes`.

    A filter passes the recordings that lack its tag: a healthy bearing has no fault size.
    """
    return [
        recording
        for recording in recordings
        if all(
            values is None or tag not in recording.tags or _is_among(recording.tags[tag], values)
            for tag, values in data.select.items()
        )
        and (data.classes is None or label_of(recording, data) in ("", *data.classes))
    ]


def check_names(known: Sequence[Recording], data: DataSettings) -> None:
    """Refuse tags, values and classes that no recording has; they would select nothing."""
    tags = list(dict.fromkeys(tag for recording in known for tag in recording.tags))
    for tag in [*data.label, *data.select, *filter(None, [data.bearing_group])]:
        if tag not in tags:
            raise InputError(f"data={data.name} has no tag {tag}. {suggest(tag, tags)}")
    for tag, values in data.select.items():
        possible = dict.fromkeys(r.tags[tag] for r in known if tag in r.tags)
        for value in values or []:
            if not _is_among(value, possible):
                raise InputError(
                    f"data.select.{tag}={value} matches nothing. Choose from: {listed(possible)}."
                )
    labels = dict.fromkeys(filter(None, (label_of(recording, data) for recording in known)))
    for name in data.classes or []:
        if name not in labels:
            raise InputError(f"data={data.name} has no class {name}. {suggest(name, labels)}")


def check_tags_are_stated(
    recordings: Sequence[Recording], documented: Sequence[Recording], data: DataSettings
) -> None:
    """Raises if `data.select` filters on a tag that a recording should have, but lacks.

    Some copies omit a fact that every recording has; a filter on it would pass them all.
    """
    for tag, values in data.select.items():
        universal = bool(documented) and all(tag in recording.tags for recording in documented)
        silent = next((r for r in recordings if tag not in r.tags), None)
        if values is not None and universal and silent:
            raise InputError(
                f"Recording {silent.name} does not state its {tag}. Set data.select.{tag}=null."
            )


def without_classes(classes: Sequence[str], unwanted: Sequence[str]) -> str:
    """A sentence with the override that leaves classes out, if two would remain."""
    rest = [
        name if re.fullmatch(r"[A-Za-z][\w.+-]*", name, re.ASCII) else f"'{name}'"
        for name in classes
        if name not in unwanted
    ]
    if len(rest) < 2:
        return ""
    return f'To use the other classes alone, add "data.classes=[{",".join(rest)}]".'


def _is_among(value: object, values: Iterable[object]) -> bool:
    """A field of a file's name is text, while the command line makes 0.5 a number."""
    return any(_plain(value) == _plain(other) for other in values)


def _plain(value: object) -> object:
    return float(str(value)) if re.fullmatch(r"[-+]?\d+(\.\d*)?", str(value)) else value
