"""Fields from a CSV table with a row for each recording."""

import csv
import io
import re
from pathlib import Path

from spallbench.datasets.formats.decoding import decoded
from spallbench.datasets.listing.entry import Listing, field_name, with_unit
from spallbench.errors import InputError


def by_manifest(root: Path, manifest: Path, labelled: bool) -> list[Listing]:
    """The files that a manifest lists, each with the fields in its row."""
    needed = ["file", "label"] if labelled else ["file"]
    if not manifest.is_file():
        raise InputError(f"data.manifest={manifest} is neither here nor in {root}.")
    text = "\n".join(decoded(manifest).splitlines())
    header_line, separator, headings = _manifest_header(text, manifest, needed)
    keys = [field_name(heading) for heading in headings]
    units = [re.sub(r"^[^(\[]*[(\[]?|[)\]]\s*$", "", heading) for heading in headings]
    entries: dict[str, Listing] = {}
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        origin = f"{manifest}, line {reader.line_num}"
        cells = [cell.strip() for cell in row]
        if reader.line_num <= header_line or not any(cells):
            continue
        fields = {
            key: with_unit(key, cell, unit)
            for key, cell, unit in zip(keys, cells, units, strict=False)
            if key and cell
        }
        if any(cells[len(keys) :]) or not set(needed) <= fields.keys():
            raise InputError(
                f"{origin} needs a {' and a '.join(needed)}, and no more cells than the header."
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


def _manifest_header(text: str, manifest: Path, needed: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(text.split("\n")[:100], start=1):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            keys = [field_name(cell) for cell in cells]
            if set(needed) <= set(keys):
                if twice := [key for key in keys if key and keys.count(key) > 1]:
                    raise InputError(f"{manifest} has two columns for {twice[0]}. Remove one.")
                return number, separator, cells
    raise InputError(
        f"{manifest} needs a header with the columns {' and '.join(needed)}. "
        "It may also have bearing, condition, rpm, rate, channel and time."
    )
