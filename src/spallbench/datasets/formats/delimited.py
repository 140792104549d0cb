"""Text tables of numbers, as loggers and spreadsheets save them."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from spallbench.datasets.formats.layout import detect_layout
from spallbench.errors import InputError

_HEAD_BYTES, _HEAD_LINES = 1 << 16, 500
_SMALL_BYTES = 1 << 22  # below this, mapping a file costs more than reading it


class Table:
    """The table in `path`, or in `content` if that was extracted from it."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        if content is None and path.stat().st_size < _SMALL_BYTES:
            content = path.read_bytes()
        self.path, self._content = path, content
        with self._open() as file:
            head = file.read(_HEAD_BYTES)
        text = head.decode("utf-8-sig", errors="replace")
        self._line_end = "\n" if "\n" in text else "\r"
        lines = text.split(self._line_end, _HEAD_LINES)
        if len(head) == _HEAD_BYTES and len(lines) == 1:
            raise InputError(f"{path} is one long line. Save it with one sample in each row.")
        whole = len(head) < _HEAD_BYTES and len(lines) <= _HEAD_LINES
        self.layout = detect_layout(lines if whole else lines[:-1], path)
        self.columns = self.layout.columns
        if self.layout.separator == " ":  # polars knows no runs of spaces
            with self._open() as file:
                trimmed = re.sub(rb"(?m)^ +| +(?=\r?$)", b"", file.read())
            self._content = re.sub(rb"  +", b" ", trimmed)

    def index(self, name: str) -> int:
        matches = [n for n, column in enumerate(self.columns) if column.upper() == name.upper()]
        if len(matches) != 1:
            raise InputError(
                f"{self.path} has {len(matches) or 'no'} columns named {name}. "
                "Restore its original header."
            )
        return matches[0]

    def numbers(self, columns: Sequence[int]) -> list[np.ndarray]:
        """Rows with nothing in them are skipped; any other gap is an error."""
        # The last column shows whether a row was cut short.
        wanted = sorted({*columns, self.layout.numbers[-1]})
        try:
            numbers = self._cells(wanted, pl.Float64)
            if numbers.to_series().has_nulls():  # blank lines at the end need no closer look
                filled = numbers.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
                numbers = numbers.head(filled.len() - (filled.reverse().arg_max() or 0))
            clean = not any(column.has_nulls() for column in numbers)
        except pl.exceptions.PolarsError:
            clean = False
        if not clean:
            numbers = self._read_cell_by_cell(wanted)
        return [numbers[str(column)].to_numpy() for column in columns]

    def text(self, column: int) -> pl.Series:
        return self._cells([column], pl.String).to_series().str.strip_chars().drop_nulls()

    def _open(self) -> IO[bytes]:
        return self.path.open("rb") if self._content is None else io.BytesIO(self._content)

    def _cells(self, wanted: Sequence[int], dtype: type[pl.DataType]) -> pl.DataFrame:
        # An open file, since polars would expand * and [ in a path and refuses stray bytes.
        with self._open() as file:
            cells = pl.scan_csv(
                file if self._content is None else self._content,
                has_header=False,
                skip_lines=self.layout.lines_above,
                eol_char=self._line_end,
                separator=self.layout.separator,
                decimal_comma=self.layout.decimal_comma,
                schema={str(index): dtype for index in range(len(self.columns))},
                missing_columns="insert",
                encoding="utf8-lossy",
            )
            return cells.select(map(str, wanted)).collect()

    def _read_cell_by_cell(self, wanted: Sequence[int]) -> pl.DataFrame:
        try:
            text = self._cells(sorted({*wanted, *self.layout.numbers}), pl.String)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.path} is not a regular table: {str(error).splitlines()[0]}. "
                "Save it again with one value for each column in every row."
            ) from error
        # In a single column, "" is how pandas writes a missing value; a blank line is null.
        quoted_gap = (text.to_series() == "").fill_null(False) & (len(self.columns) == 1)
        text = text.select(pl.all().str.strip_chars().fill_null(""))
        filled = text.select(pl.any_horizontal(pl.all() != "")).to_series() | quoted_gap
        cells = pl.all().str.replace(",", ".") if self.layout.decimal_comma else pl.all()
        numbers = text.select(cells.cast(pl.Float64, strict=False))
        for index in wanted:
            if (bad_rows := (numbers[str(index)].is_null() & filled).arg_true()).len():
                name, cell = self.columns[index], text[str(index)][bad_rows[0]]
                cause = f"{cell[:30]!r} is not a number" if cell else "the value is missing"
                raise InputError(
                    f"{self.path}, line {self.layout.lines_above + 1 + bad_rows[0]}, column "
                    f"{name}: {cause}. The file is truncated or damaged; mend it or replace it."
                )
        return numbers.filter(filled)
