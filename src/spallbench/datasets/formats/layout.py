"""Working out how a text table is laid out, from its first lines."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from spallbench.datasets.formats.titles import column_names, with_time_unit
from spallbench.errors import InputError

_NUMBER = re.compile(r"[-+\u2212]?([.,]?\d([\d.,]*\d)?\.?(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_CLOCK = re.compile(r"[\d/. T-]*\d:\d\d[\d:.,+Z -]*")
_WITH_UNIT = re.compile(
    r"[-+\u2212]?[.,]?\d[\d.,]*(?:e[-+]?\d+)? ?([^\d\s.,:/+-][^\s:]{0,7})", re.I
)
_TWO_INTEGERS = re.compile(r"([-+]?\d+),(\d+)([eE][-+]?\d+)?")
_SAMPLE_LINES = 7


class TextLayout(NamedTuple):
    """How a text table is written: its separator, its header and the kinds of its columns."""

    columns: list[str]  # the header's names, or "1", "2", ... without one
    numbers: list[int]  # the columns that hold numbers
    clocks: list[int]  # and those that hold dates or times of day
    lines_above: int
    separator: str  # " " stands for any run of spaces
    decimal_comma: bool
    units: dict[int, str]  # of the columns whose cells end with one, as in "0.25 g"
    titles: list[list[str]]  # the rows above the numbers
    has_header: bool


def detect_layout(lines: Sequence[str], path: Path) -> TextLayout:
    """The layout of the text table that begins with these lines.

    The last of `lines` show what a row looks like; the first such row starts the data. The header
    is the line above that, or above a row of units. Titles may precede it.
    """
    filled = (line for line in reversed(lines) if line.strip(" \t\r,;|"))
    sample = list(islice(filled, _SAMPLE_LINES))[::-1]
    if not sample:
        raise InputError(f"{path} is empty. Replace it, or remove it.")
    separator = _separator(sample, lines, path)
    units = _units_in_cells([split(line, separator) for line in sample])

    def cells_of(line: str) -> list[str]:
        cells = enumerate(split(line, separator))
        return [_bare(cell) if n in units else cell for n, cell in cells]

    rows = [cells_of(line) for line in sample]
    row_shapes = [_shape(row) for row in rows]
    shapes = Counter(shape for shape in row_shapes if shape[0])
    if not shapes:
        raise InputError(
            f"{path} has no samples: none of its first lines is a row of numbers. Save it as "
            "CSV in UTF-8, with one sample in each row."
        )
    (numbers, clocks), _ = shapes.most_common(1)[0]
    width = max(len(row) for row, s in zip(rows, row_shapes, strict=True) if s == (numbers, clocks))

    above: list[tuple[int, list[str]]] = []
    for first, line in enumerate(lines):
        cells = cells_of(line)
        found_numbers, found_clocks = _shape(cells)
        is_row = set(numbers) <= set(found_numbers) and set(clocks) <= set(found_clocks)
        if is_row and not _is_numeric_title(cells, rows, numbers):
            break
        if any(cells):
            above.append((first, cells))
    # A damaged first row is part of the data, so that it is reported and not taken for a header.
    while above and _is_damaged_row(above[-1][1], numbers, width):
        first = above.pop()[0]
    titles = [cells for _, cells in above]
    columns = column_names(titles, max(numbers + clocks) + 1)
    if separator == " " and len(columns) > width:  # names with spaces in them
        columns = re.split(r"  +", lines[above[-1][0]].strip("#% \r"))
        columns = columns if len(columns) == width else []
    has_header = bool(columns)
    columns += [""] * (width - len(columns))
    columns = [
        with_time_unit(name or str(n + 1), units.get(n, "")) for n, name in enumerate(columns)
    ]
    marks = Counter("".join(row[n] for row in rows for n in numbers if n < len(row)))
    comma = marks[","] > marks["."]
    return TextLayout(
        columns, list(numbers), list(clocks), first, separator, comma, units, titles, has_header
    )


def split(line: str, separator: str) -> list[str]:
    """The cells of one line. A `separator` of " " stands for any run of spaces."""
    line = line.replace("\r", "").lstrip("#%")
    if separator == " ":
        return re.findall(r"\S+(?: +[(\[][^)\]]*[)\]])?", line)
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]


def _units_in_cells(rows: Sequence[list[str]]) -> dict[int, str]:
    """The usual one of each column. A cell with another then counts as no number."""
    found: dict[int, list[str]] = defaultdict(list)
    for row in rows:
        for n, cell in enumerate(row):
            if not _NUMBER.fullmatch(cell) and (match := _WITH_UNIT.fullmatch(cell)):
                found[n].append(match[1])
    return {n: mode(units) for n, units in found.items() if 2 * len(units) > len(rows)}


def _bare(cell: str) -> str:
    match = None if _NUMBER.fullmatch(cell) else _WITH_UNIT.fullmatch(cell)
    return cell[: match.start(1)].strip() if match else cell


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
