"""Text tables of numbers, as loggers and spreadsheets save them."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from spallbench.datasets.formats.layout import detect_layout
from spallbench.errors import InputError

_HEAD_BYTES, _HEAD_LINES = 1 << 16, 500
_SMALL_BYTES = 1 << 22  # below this, mapping a file costs more than reading it
_MOST_FOOTER_LINES = 3
_SURPLUS, _LINE = "surplus", "line"


class Cells(NamedTuple):
    """The parsed cells of a text table, and what was wrong with them."""

    frame: pl.DataFrame  # numbers where the layout has them, else text
    problems: dict[int, str]  # by column: its first cell that is no number
    notes: list[str]


class TextTable:
    """The table in the UTF-8 file `path`, or in `content` if that was extracted from it."""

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
            raise InputError(f"{path} has very long lines. Save it with one sample in each row.")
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
        """Some columns of a published file. Empty rows are skipped; any other gap is an error."""
        # The last column shows whether a row was cut short.
        wanted = sorted({*columns, self.layout.numbers[-1]})
        frame, problems, _ = self._read(wanted, wanted, footer_lines=0)
        if problem := next((problems[index] for index in wanted if index in problems), None):
            raise InputError(problem)
        return [frame[str(column)].to_numpy() for column in columns]

    def cells(self) -> Cells:
        """Every column of a user's file, without a footer or a half-written last row."""
        return self._read(range(len(self.columns)), self.layout.numbers, _MOST_FOOTER_LINES)

    def _read(self, wanted: Sequence[int], numbers: Sequence[int], footer_lines: int) -> Cells:
        names = [str(index) for index in wanted]
        if not self.layout.units:
            frame = self._scan(wanted, numbers)
            if frame[str(numbers[0])].has_nulls():  # blank lines at the end need no closer look
                filled = frame.select(pl.any_horizontal(pl.col(names).is_not_null())).to_series()
                frame = frame.head(filled.len() - (filled.reverse().arg_max() or 0))
            gaps = frame.is_empty() or any(frame[str(index)].has_nulls() for index in numbers)
            if not gaps and frame[_SURPLUS][1:].is_null().all():
                return Cells(frame.select(names), {}, [])
        cells = self._cell_by_cell(sorted({*wanted, *self.layout.numbers}), numbers, footer_lines)
        return cells._replace(frame=cells.frame.select(names))

    def _open(self) -> IO[bytes]:
        return self.path.open("rb") if self._content is None else io.BytesIO(self._content)

    def _scan(self, wanted: Sequence[int], numbers: Sequence[int]) -> pl.DataFrame:
        """The columns as numbers or else as text; no rows if one of the former holds text."""
        schema = {
            str(n): pl.Float64 if n in numbers else pl.String for n in range(len(self.columns))
        }
        kept = [*map(str, wanted), _SURPLUS]
        # An open file, since polars would expand * and [ in a path and refuses stray bytes.
        with self._open() as file:
            cells = pl.scan_csv(
                file if self._content is None else self._content,
                has_header=False,
                skip_lines=self.layout.lines_above,
                eol_char=self._line_end,
                separator=self.layout.separator,
                decimal_comma=self.layout.decimal_comma,
                schema=schema | {_SURPLUS: pl.String},
                missing_columns="insert",
                extra_columns="ignore",
                truncate_ragged_lines=True,
                encoding="utf8-lossy",
            ).select(kept)
            try:
                return cells.collect()
            except pl.exceptions.PolarsError as error:
                if numbers:
                    return pl.DataFrame(schema=dict.fromkeys(kept, pl.String))
                raise InputError(
                    f"{self.path} is not a regular table, as when a quotation mark is left open. "
                    "Save it again with one value for each column in every row."
                ) from error

    def _cell_by_cell(
        self, read: Sequence[int], numbers: Sequence[int], footer_lines: int
    ) -> Cells:
        text = self._scan(read, [])
        # In a single column, "" is how pandas writes a missing value; a blank line is null.
        quoted_gap = (text.to_series() == "").fill_null(False) & (len(self.columns) == 1)
        text = text.select(pl.all().str.strip_chars().fill_null(""))
        filled = text.select(pl.any_horizontal(pl.all() != "")).to_series() | quoted_gap
        text = text.with_row_index(_LINE, self.layout.lines_above + 1).filter(filled)
        frame = text.with_columns(map(self._as_number, numbers))
        end, notes = _end_of_samples(frame, numbers, footer_lines), []
        if end < frame.height:
            notes.append(f"line {frame[_LINE][end]} on is no whole row of numbers, and was dropped")
        text, frame = text[:end], frame[:end]
        # Some loggers write their settings behind the first row.
        if (long := text[1:].filter(pl.col(_SURPLUS) != "")).height:
            raise InputError(
                f"{self.path} is not a regular table: line {long[_LINE][0]} has more than "
                f"{len(self.columns)} cells. Mend that line."
            )
        problems = {}
        for index in numbers:
            if (bad_rows := frame[str(index)].is_null().arg_true()).len():
                cell, line = text[str(index)][bad_rows[0]], text[_LINE][bad_rows[0]]
                cause = f"{cell[:30]!r} is not a number" if cell else "the value is missing"
                problems[index] = (
                    f"{self.path}, line {line}, column {self.columns[index]}: {cause}. Mend that "
                    "line, or replace the file if it is truncated."
                )
        return Cells(frame, problems, notes)

    def _as_number(self, index: int) -> pl.Expr:
        cells = pl.col(str(index)).str.strip_suffix(self.layout.units.get(index, ""))
        cells = cells.str.strip_chars().str.replace("\N{MINUS SIGN}", "-")
        if self.layout.decimal_comma:
            cells = cells.str.replace(",", ".")
        return cells.cast(pl.Float64, strict=False)


def _end_of_samples(frame: pl.DataFrame, numbers: Sequence[int], footer_lines: int) -> int:
    """Where the last whole row ends. A column with gaps before that has no say."""
    body = frame[: max(frame.height - footer_lines, 1)]
    whole = [str(index) for index in numbers if not body[str(index)].has_nulls()]
    if not whole:
        return frame.height
    broken = frame[body.height :].select(pl.any_horizontal(pl.col(whole).is_null())).to_series()
    return frame.height - int(broken.reverse().cast(pl.Int8).cum_min().sum())
