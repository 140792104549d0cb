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
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]  # in upper case
    separator: str
    header_line: int  # counted from 1
    decimal_comma: bool

    def read(self, names: Sequence[str]) -> list[np.ndarray]:
        """The named columns. Rows with nothing in them are skipped; any other gap is an error."""
        for name in names:
            if self.columns.count(name) > 1:
                raise InputError(f"{self.path} has two columns named {name}. Remove one.")
        # The last column shows whether a row was cut short.
        last = next(name for name in reversed(self.columns) if name)
        wanted = list(dict.fromkeys([*names, last]))
        try:
            numbers = self._cells(wanted, pl.Float64)
            clean = not any(numbers.null_count().row(0))
        except pl.exceptions.PolarsError:
            clean = False
        if not clean:
            numbers = self._read_cell_by_cell(wanted)
        return [numbers[name].to_numpy() for name in names]

    def _cells(self, names: Sequence[str], dtype: type[pl.DataType]) -> pl.DataFrame:
        # An open file, since polars would expand * and [ in a path and refuses stray bytes.
        with self.path.open("rb") as file:
            cells = pl.scan_csv(
                file,
                has_header=False,
                skip_lines=self.header_line,
                separator=self.separator,
                decimal_comma=self.decimal_comma,
                schema={str(index): dtype for index in range(len(self.columns))},
                encoding="utf8-lossy",
            )
            return cells.select(
                pl.col(str(self.columns.index(name))).alias(name) for name in names
            ).collect()

    def _read_cell_by_cell(self, names: Sequence[str]) -> pl.DataFrame:
        try:
            text = self._cells(names, pl.String)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.path} is not a regular table: {str(error).splitlines()[0]}. "
                "Save it again with one value for each column in every row."
            ) from error
        text = text.select(pl.all().str.strip_chars().fill_null(""))
        filled = text.select(pl.any_horizontal(pl.all() != "")).to_series()
        cells = pl.all().str.replace(",", ".") if self.decimal_comma else pl.all()
        numbers = text.select(cells.cast(pl.Float64, strict=False))
        for name in names:
            if (bad_rows := (numbers[name].is_null() & filled).arg_true()).len():
                cell = text[name][bad_rows[0]]
                cause = f"{cell[:30]!r} is not a number" if cell else "the value is missing"
                raise InputError(
                    f"{self.path}, line {self.header_line + 1 + bad_rows[0]}, column {name}: "
                    f"{cause}. The file is truncated or damaged; mend that line or replace it."
                )
        return numbers.filter(filled)


def open_table(path: Path, column_pattern: str) -> Table:
    """Find the header: the last line near the top with a cell that matches `column_pattern`."""
    with path.open("rb") as file:
        lines = file.read(_HEAD_BYTES).decode("utf-8-sig", errors="replace").split("\n")
    if not "".join(lines).strip():
        raise InputError(f"{path} is empty. Replace it, or remove its recording.")
    for index in reversed(range(len(lines))):
        line = lines[index].strip("\r").upper()
        if "\r" in line or not re.search(column_pattern, line):
            continue
        separator = next((mark for mark in _SEPARATORS if mark in line.strip()), ",")
        columns = [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
        if any(re.fullmatch(column_pattern, column) for column in columns):
            rows = "\n".join(lines[index + 1 :])
            if not rows.strip():
                raise InputError(f"{path} has a header but no samples. Replace the file.")
            return Table(path, columns, separator, index + 1, _has_decimal_commas(rows, separator))
    raise InputError(
        f"{path} has no header that names its columns; it starts with {lines[0][:40]!r}. "
        "Restore the header, and save the file as UTF-8 text with LF or CRLF line ends."
    )


def _has_decimal_commas(rows: str, separator: str) -> bool:
    if separator == ",":
        return re.search(r'"[-+]?\d*,\d+([eE][-+]?\d+)?"', rows) is not None and "." not in rows
    return rows.count(",") > rows.count(".")
