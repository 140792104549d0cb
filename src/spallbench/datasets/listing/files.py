"""A folder's recordings, by subfolder unless a pattern or manifest is given."""

import logging
import re
from pathlib import Path

from spallbench.datasets.formats.any_file import is_recording
from spallbench.datasets.listing.entry import Listing
from spallbench.datasets.listing.manifest import by_manifest
from spallbench.datasets.listing.pattern import by_pattern
from spallbench.datasets.walking import files_under, is_passed_over
from spallbench.errors import InputError, listed

log = logging.getLogger(__name__)

_ROLES = {"train", "training", "test", "testing", "val", "valid", "validation"}


def list_files(
    root: Path, pattern: str | None, manifest: str | None, labelled: bool = True
) -> list[Listing]:
    """The recordings under `root`, by `pattern`, by a manifest, or else by subfolder.

    A manifest.csv in `root` is used without being named. `labelled` says that each needs a label.
    """
    if pattern and manifest:
        raise InputError("Set data.pattern or data.manifest, not both.")
    if pattern:
        entries = by_pattern(root, pattern, labelled)
    elif manifest or (root / "manifest.csv").is_file():
        path = Path(manifest or "manifest.csv").expanduser()
        entries = by_manifest(root, root / path if (root / path).is_file() else path, labelled)
    else:
        entries = _by_subfolder(root, labelled)
    # "Inner" and "inner" are one class, and 2 and 2.0 one load.
    spelling: dict[tuple[str, object], str] = {}
    for entry in entries:
        for key in entry.fields.keys() & {"label", "bearing", "condition", "load"}:
            value = " ".join(entry.fields[key].split())
            entry.fields[key] = spelling.setdefault((key, _sense(key, value)), value)
    return entries


def _sense(key: str, value: str) -> object:
    is_amount = key in ("condition", "load") and re.fullmatch(r"[-+]?\d+([.,]\d*)?", value)
    return float(value.replace(",", ".")) if is_amount else value.casefold()


def _by_subfolder(root: Path, labelled: bool) -> list[Listing]:
    entries, skipped = [], []
    for path in files_under(root, labelled=labelled):
        name = path.relative_to(root).as_posix()
        if (
            ("/" in name or not labelled)
            and is_recording(path, not labelled)
            and path.stem.lower() != "readme"
        ):
            label = name.partition("/")[0] if labelled else ""
            entries.append(Listing(name, path, {"label": label}, str(path)))
        else:
            skipped.append(name)
    if skipped:
        place = " in a class's subfolder" if labelled else ""
        log.info("Skipped, as not recordings%s: %s", place, listed(skipped, 5))
    if labelled and entries:
        _name_empty_classes(root, {entry.fields["label"] for entry in entries})
    if roles := {entry.fields["label"].lower() for entry in entries} & _ROLES:
        raise InputError(
            f"The subfolder {min(roles)} of {root} would become a class. Point data.root at the "
            "class folders, or add \"data.pattern='*/{label}/*'\"; split= chooses the test set."
        )
    return entries


def _name_empty_classes(root: Path, labels: set[str]) -> None:
    empty = [
        folder.name
        for folder in sorted(root.iterdir())
        if folder.is_dir() and folder.name not in labels and not is_passed_over(folder)
    ]
    if empty:
        log.warning("No class, since the subfolder holds no recording: %s", listed(empty, 5))
