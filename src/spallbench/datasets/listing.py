"""Which of a user's files are recordings, and what is known of each."""

import csv
import io
import logging
import math
import re
from pathlib import Path
from typing import NamedTuple

from spallbench.datasets.formats.any_file import READERS
from spallbench.datasets.reader import files_under
from spallbench.errors import InputError, listed

log = logging.getLogger(__name__)

_SYNONYMS = {"fs": "rate", "class": "label", "filename": "file", "path": "file", "speed": "rpm"}
_ROLES = {"train", "training", "test", "testing", "val", "valid", "validation"}


class Listing(NamedTuple):
    name: str
    path: Path
    fields: dict[str, str]  # always with a label
    origin: str  # for messages

    def number(self, key: str) -> float | None:
        if (text := self.fields.get(key)) is None:
            return None
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
            raise InputError(
                f"{self.origin}: {key} {text} may have a thousands mark or a decimal one. "
                "Write it without a thousands mark, or with another number of decimals."
            )
        match = re.fullmatch(r"(\d+([.,]\d*)?(e\+?\d+)?) ?(k?)(hz|rpm)?", text.lower())
        value = float(match[1].replace(",", ".")) * (1000 if match[4] else 1) if match else 0
        if not 0 < value < math.inf:
            raise InputError(f"{self.origin}: {key} must be a positive number, not {text!r}.")
        return value


def list_files(root: Path, pattern: str | None, manifest: str | None) -> list[Listing]:
    if pattern and manifest:
        raise InputError("Set data.pattern or data.manifest, not both.")
    if pattern:
        entries = _by_pattern(root, pattern)
    elif manifest or (root / "manifest.csv").is_file():
        path = Path(manifest or "manifest.csv").expanduser()
        entries = _by_manifest(root, root / path if (root / path).is_file() else path)
    else:
        entries = _by_subfolder(root)
    # "Inner" and "inner" are one class, and "B1" and "b1" one bearing.
    spelling: dict[tuple[str, str], str] = {}
    for entry in entries:
        for key in entry.fields.keys() & {"label", "bearing", "condition"}:
            value = " ".join(entry.fields[key].split())
            entry.fields[key] = spelling.setdefault((key, value.casefold()), value)
    return entries


def _key(heading: str) -> str:
    word = re.sub(r"\s*[(\[].*", "", heading.strip().lower()).replace(" ", "_")
    return _SYNONYMS.get(word, word)


def _by_subfolder(root: Path) -> list[Listing]:
    entries, skipped = [], []
    for path in files_under(root):
        name = path.relative_to(root).as_posix()
        if "/" in name and path.suffix.lower() in READERS and path.stem.lower() != "readme":
            entries.append(Listing(name, path, {"label": name.partition("/")[0]}, str(path)))
        else:
            skipped.append(name)
    if skipped:
        log.info("Skipped, as not recordings in a class's subfolder: %s", listed(skipped, 5))
    if roles := {entry.fields["label"].lower() for entry in entries} & _ROLES:
        raise InputError(
            f"The subfolder {min(roles)} of {root} would become a class. Point data.root at the "
            "class folders, or add \"data.pattern='*/{label}/*'\"; split= chooses the test set."
        )
    return entries


def _by_pattern(root: Path, pattern: str) -> list[Listing]:
    """`{field}` and `*` each match part of one folder's or file's name."""
    pieces = re.split(r"(\{\w+\}|\*)", pattern)
    keys = [_key(piece[1:-1]) for piece in pieces[1::2] if piece != "*"]
    if "label" not in keys or len(set(keys)) < len(keys):
        raise InputError(f"data.pattern={pattern} needs {{label}}, and each field only once.")
    wildcards = {"*": "[^/]*?"} | {
        piece: r"([-+]?\d[\d.,]*?k?)" if _key(piece[1:-1]) in ("rpm", "rate") else "([^/]+?)"
        for piece in pieces[1::2]
        if piece != "*"
    }
    expression = re.compile("".join(wildcards.get(p) or re.escape(p) for p in pieces), re.I)
    entries, skipped = [], []
    for path in files_under(root):
        name = path.relative_to(root).as_posix()
        subject = name if "/" in pattern else path.name
        known = path.suffix.lower() in READERS
        # The suffix may be left out of the pattern.
        match = expression.fullmatch(subject.removesuffix(path.suffix)) if known else None
        if not match and (known or pattern.lower().endswith(path.suffix.lower() or "/")):
            match = expression.fullmatch(subject)
        if match:
            entries.append(Listing(name, path, dict(zip(keys, match.groups(), strict=True)), name))
        else:
            skipped.append(name)
    if skipped:
        log.info("Skipped, as they do not match data.pattern: %s", listed(skipped, 5))
    return entries


def _by_manifest(root: Path, manifest: Path) -> list[Listing]:
    try:
        text = manifest.read_text(encoding="utf-8-sig")
    except FileNotFoundError as error:
        raise InputError(f"data.manifest={manifest} is neither here nor in {root}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{manifest} is not UTF-8 text. Save it as CSV UTF-8.") from error
    header_line, separator, keys = _manifest_header(text, manifest)
    entries: dict[str, Listing] = {}
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        origin = f"{manifest}, line {reader.line_num}"
        cells = [cell.strip() for cell in row]
        if reader.line_num <= header_line or not any(cells):
            continue
        fields = {key: cell for key, cell in zip(keys, cells, strict=False) if key and cell}
        if any(cells[len(keys) :]) or not {"file", "label"} <= fields.keys():
            raise InputError(
                f"{origin} needs a file and a label, and no more cells than the header."
            )
        file = fields.pop("file").replace("\\", "/")
        path = next((p for p in (root / file, manifest.parent / file) if p.is_file()), None)
        if path is None:
            raise InputError(f"{origin}: the file {file} is not in {root}.")
        name = f"{file}:{fields['channel']}" if "channel" in fields else file
        if entries.setdefault(name, Listing(name, path, fields, origin)).fields != fields:
            raise InputError(f"{origin} lists {file} again, with other facts. Remove one line.")
    silent = [entry for entry in entries.values() if "bearing" not in entry.fields]
    if 0 < len(silent) < len(entries):
        raise InputError(f"{silent[0].origin} names no bearing, while other lines do. Add it.")
    return list(entries.values())


def _manifest_header(text: str, manifest: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(text.split("\n")[:100], start=1):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            keys = [_key(cell) for cell in cells]
            if {"file", "label"} <= set(keys):
                if twice := [key for key in keys if key and keys.count(key) > 1]:
                    raise InputError(f"{manifest} has two columns for {twice[0]}. Remove one.")
                return number, separator, keys
    raise InputError(
        f"{manifest} needs a header with the columns file and label. It may also have bearing, "
        "condition, rpm, rate and channel."
    )
