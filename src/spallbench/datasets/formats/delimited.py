"""Text tables of numbers under a header, as loggers and spreadsheets save them."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from spallbench.errors import InputError

_SEPARATORS = "\t;|, "
_NUMBER = re.compile(r"[-+]?([.,]?\d[\d.,]*(E[-+]?\d+)?|NAN|INF)")
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]  # in upper case
    last_numeric: int  # the column that shows whether a row was cut short
    lines_above: int
    separator: str
    line_end: str
    decimal_comma: bool

    def read(self, names: Sequence[str]) -> list[np.ndarray]:
        """The named columns. Rows with nothing in them are skipped; any other gap is an error."""
        for name in names:
            if self.columns.count(name) > 1:
                raise InputError(f"{self.path} has two columns named {name}. Remove one.")
        wanted = list(dict.fromkeys([*map(self.columns.index, names), self.last_numeric]))
        try:
            numbers = self._cells(wanted, pl.Float64)
            clean = not any(numbers.null_count().row(0))
        except pl.exceptions.PolarsError:
            clean = False
        if not clean:
            numbers = self._read_cell_by_cell(wanted)
        return [numbers[str(self.columns.index(name))].to_numpy() for name in names]

    def _cells(self, wanted: Sequence[int], dtype: type[pl.DataType]) -> pl.DataFrame:
        # An open file, since polars would expand * and [ in a path and refuses stray bytes.
        with self.path.open("rb") as file:
            cells = pl.scan_csv(
                file,
                has_header=False,
                skip_lines=self.lines_above,
                eol_char=self.line_end,
                separator=self.separator,
                decimal_comma=self.decimal_comma,
                schema={str(index): dtype for index in range(len(self.columns))},
                encoding="utf8-lossy",
            )
            return cells.select(map(str, wanted)).collect()

    def _read_cell_by_cell(self, wanted: Sequence[int]) -> pl.DataFrame:
        try:
            text = self._cells(wanted, pl.String)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.path} is not a regular table: {str(error).splitlines()[0]}. "
                "Save it again with one value for each column in every row."
            ) from error
        text = text.select(pl.all().str.strip_chars().fill_null(""))
        filled = text.select(pl.any_horizontal(pl.all() != "")).to_series()
        cells = pl.all().str.replace(",", ".") if self.decimal_comma else pl.all()
        numbers = text.select(cells.cast(pl.Float64, strict=False))
        for index in wanted:
            if (bad_rows := (numbers[str(index)].is_null() & filled).arg_true()).len():
                name, cell = self.columns[index], text[str(index)][bad_rows[0]]
                cause = f"{cell[:30]!r} is not a number" if cell else "the value is missing"
                raise InputError(
                    f"{self.path}, line {self.lines_above + 1 + bad_rows[0]}, column {name}: "
                    f"{cause}. The file is truncated or damaged; mend that line or replace it."
                )
        return numbers.filter(filled)


def open_table(path: Path, column_pattern: str) -> Table:
    """The header is the last line above the numbers with a cell like `column_pattern`.

    Titles above it, and rows without a number just below it, such as units, are passed over.
    """
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).decode("utf-8-sig", errors="replace")
    if not head.strip():
        raise InputError(f"{path} is empty. Replace it, or remove its recording.")
    line_end = "\n" if "\n" in head else "\r"
    lines = head.upper().split(line_end)
    columns: list[str] = []
    separator = ","
    for index, line in enumerate(lines):
        cells = _split(line, separator)[: len(columns)]
        if numeric := [n for n, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]:
            commas = _has_decimal_commas("\n".join(lines[index:]), separator)
            return Table(path, columns, numeric[-1], index, separator, line_end, commas)
        mark = next((mark for mark in _SEPARATORS if mark in line.strip()), ",")
        if any(re.fullmatch(column_pattern, cell) for cell in _split(line, mark)):
            columns, separator = _split(line, mark), mark
    if columns:
        raise InputError(f"{path} has a header but no samples. Replace the file.")
    raise InputError(
        f"{path} has no header that names its columns; it starts with {head[:30]!r}. "
        "Restore the header, and save the file as UTF-8 text."
    )


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.replace("\r", "")], delimiter=separator))
    return [cell.strip() for cell in cells]


def _has_decimal_commas(rows: str, separator: str) -> bool:
    if separator == ",":
        return re.search(r'"[-+]?\d*,\d+([eE][-+]?\d+)?"', rows) is not None and "." not in rows
    return rows.count(",") > rows.count(".")
