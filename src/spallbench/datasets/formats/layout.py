"""Working out how a text table is laid out, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from spallbench.errors import InputError

_NUMBER = re.compile(r"[-+]?([.,]?\d([\d.,]*\d)?\.?(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_CLOCK = re.compile(r"[\d/. T-]*\d:\d\d[\d:.,+Z -]*")
_TIME_UNIT = r"([mµμun]|milli|micro|nano)?(s|secs?|seconds?)|min|h"
_UNIT = re.compile(
    rf"[(\[]?(|-|%|{_TIME_UNIT}|m?g|m?v|volts?|pa|n|k?hz|rpm|counts?|°c|[mµu]?m(/s\W?2?²?)?)[)\]]?",
    re.IGNORECASE,
)
_TWO_INTEGERS = re.compile(r"([-+]?\d+),(\d+)([eE][-+]?\d+)?")
_SAMPLE_LINES = 7


class Layout(NamedTuple):
    columns: list[str]  # the header's names, or "1", "2", ... without one
    numbers: list[int]  # the columns that hold numbers
    clocks: list[int]  # and those that hold dates or times of day
    lines_above: int
    separator: str  # " " stands for any run of spaces
    decimal_comma: bool


def detect_layout(lines: Sequence[str], path: Path) -> Layout:
    """The last of `lines` show what a row looks like; the first such row starts the data.

    The header is the line above that, or above a row of units. Titles may precede it.
    """
    filled = (line for line in reversed(lines) if line.strip(" \t\r,;|"))
    sample = list(islice(filled, _SAMPLE_LINES))[::-1]
    if not sample:
        raise InputError(f"{path} is empty. Replace it, or remove it.")
    separator = _separator(sample, lines, path)
    rows = [split(line, separator) for line in sample]
    row_shapes = [_shape(row) for row in rows]
    shapes = Counter(shape for shape in row_shapes if shape[0])
    if not shapes:
        raise InputError(
            f"{path} has no samples; it starts with {lines[0][:30]!r}. "
            "It must be UTF-8 text with rows of numbers."
        )
    (numbers, clocks), _ = shapes.most_common(1)[0]
    width = max(len(row) for row, s in zip(rows, row_shapes, strict=True) if s == (numbers, clocks))

    above: list[tuple[int, list[str]]] = []
    for first, line in enumerate(lines):
        cells = split(line, separator)
        found_numbers, found_clocks = _shape(cells)
        is_row = set(numbers) <= set(found_numbers) and set(clocks) <= set(found_clocks)
        if is_row and not _is_numeric_title(cells, rows, numbers):
            break
        if any(cells):
            above.append((first, cells))
    # A damaged first row is part of the data, so that it is reported and not taken for a header.
    while above and _is_damaged_row(above[-1][1], numbers, width):
        first = above.pop()[0]
    columns = _names([cells for _, cells in above], max(numbers + clocks) + 1)
    if separator == " " and len(columns) > width:  # names with spaces in them
        columns = re.split(r"  +", lines[above[-1][0]].strip("#% \r"))
        columns = columns if len(columns) == width else []
    columns += [str(n + 1) for n in range(len(columns), width)]
    marks = Counter("".join(row[n] for row in rows for n in numbers if n < len(row)))
    return Layout(columns, list(numbers), list(clocks), first, separator, marks[","] > marks["."])


def split(line: str, separator: str) -> list[str]:
    line = line.replace("\r", "").lstrip("#%")
    if separator == " ":
        return re.findall(r"\S+(?: +[(\[][^)\]]*[)\]])?", line)
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]


def _shape(cells: Sequence[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    numbers = tuple(n for n, cell in enumerate(cells) if _NUMBER.fullmatch(cell))
    return numbers, tuple(
        n for n, cell in enumerate(cells) if ":" in cell and _CLOCK.fullmatch(cell)
    )


def _separator(sample: Sequence[str], lines: Sequence[str], path: Path) -> str:
    last = sample[-3:]
    for mark in "\t;|":
        if 2 * sum(mark in line for line in last) >= len(last):
            return mark
    words = last[-1].split()
    if len(words) > 1 and _NUMBER.fullmatch(words[-1]) and not re.search(r", | ,", last[-1]):
        return " "
    if all(_TWO_INTEGERS.fullmatch(line.strip()) or "," not in line for line in last):
        return ";" if _is_one_column_with_decimal_commas(lines, path) else ","
    return ","


def _is_one_column_with_decimal_commas(lines: Sequence[str], path: Path) -> bool:
    """`0,25` is one number, or two."""
    lines = [line.strip() for line in lines if line.strip(" \t\r,")]
    pairs = [pair for line in lines if (pair := _TWO_INTEGERS.fullmatch(line))]
    if not pairs or any(p[1] == "-0" or p[3] or re.match(r"0\d", p[2]) for p in pairs):
        return bool(pairs)
    counts_up = all(int(b[1]) == int(a[1]) + 1 for a, b in pairwise(pairs))
    header = lines[: lines.index(pairs[0][0])][-1:]
    if header or counts_up or any(re.fullmatch(r"[-+]?\d+,-\d+", line) for line in lines):
        return bool(header) and not counts_up and "," not in header[0]
    raise InputError(
        f"{path} has lines such as {pairs[0][0]!r}: one number with a decimal comma, or two "
        "integers. Add a header line that names the columns."
    )


def _is_numeric_title(
    cells: Sequence[str], rows: Sequence[list[str]], numbers: Sequence[int]
) -> bool:
    """Integers above fractions: pandas' header 0,1,2, or a lone number such as the rate."""
    if not all(cell.isdecimal() for cell in cells):
        return False
    samples = [row[n] for row in rows if row != cells for n in _shape(row)[0] if n in numbers]
    if not samples or any(cell.lstrip("-+").isdecimal() for cell in samples):
        return False
    if list(cells) == [str(n) for n in range(len(cells))]:
        return True
    widest = max(len(re.split(r"[.,]", cell.lstrip("-+"))[0]) for cell in samples)
    return len(cells) == 1 and len(cells[0]) > widest + 2


def _is_damaged_row(cells: Sequence[str], numbers: Sequence[int], width: int) -> bool:
    fractions = [n for n in _shape(cells)[0] if n in numbers and not cells[n].isdigit()]
    return len(cells) == width and bool(fractions) and 2 * len(fractions) >= len(numbers)


def _is_units(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in filled) >= len(filled)


def _names(above: Sequence[list[str]], width: int) -> list[str]:
    if not above or len(above[-1]) < width:
        return []
    if len(above) > 1 and len(above[-2]) >= width and _is_units(above[-1]):
        units = [*above[-1], *[""] * len(above[-2])]
        if all(above[-2][1:width]):
            return [
                f"{name} ({unit.strip('([])')})"
                if re.fullmatch(rf"\W?({_TIME_UNIT})\W?", unit, re.I)
                else name
                for name, unit in zip(above[-2], units, strict=False)
            ]
    return list(above[-1])
