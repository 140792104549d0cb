"""One listed file and its fields."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from spallbench.errors import InputError, listed

_SYNONYMS = {
    **dict.fromkeys(("fs", "sr", "sample_rate", "sampling_rate", "sampling_frequency"), "rate"),
    **dict.fromkeys(("filename", "file_name", "path"), "file"),
    **dict.fromkeys(("speed", "shaft_speed"), "rpm"),
    "bearing_id": "bearing",
    "class": "label",
}
UNITS = {
    "rate": {"": 1, "hz": 1, "k": 1000, "khz": 1000},
    "rpm": {"": 1, "rpm": 1, "1/min": 1, "r/min": 1, "hz": 60},
}


class Listing(NamedTuple):
    """One of the user's files, with the fields that its path or a manifest gives it."""

    name: str
    path: Path
    fields: dict[str, str]  # always with a label
    origin: str  # for messages

    def number(self, key: str) -> float | None:
        if (text := self.fields.get(key)) is None:
            return None
        match = re.fullmatch(r"(\d+(?:[.,]\d*)?(?:e\+?\d+)?) ?(.*)", text.lower())
        factor = UNITS[key].get(match[2], 0) if match else 0
        if match and factor == 1 and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", match[1]):
            raise InputError(
                f"{self.origin}: {key} {text} may have a thousands mark or a decimal one. "
                "Write it without a thousands mark, or with another number of decimals."
            )
        value = float(match[1].replace(",", ".")) * factor if match else 0
        if not 0 < value < math.inf:
            units = listed(filter(None, UNITS[key]))
            raise InputError(
                f"{self.origin}: {key} must be a positive number, not {text!r}. Its units: {units}."
            )
        return value


def with_unit(key: str, value: str, unit: str) -> str:
    """A field's value, with `unit` appended if it is a bare number that needs one.

    A unit in a heading, or after a pattern's field, belongs to the number.
    """
    needed = key in UNITS and value[-1].isdigit() and UNITS[key].get(unit.lower()) != 1
    return f"{value} {unit}" if needed else value


def field_name(heading: str) -> str:
    """The field that a heading means, without its unit, letter case or synonyms."""
    word = re.sub(r"\s*[(\[].*", "", heading.strip().lower()).replace(" ", "_")
    return _SYNONYMS.get(word, word)
