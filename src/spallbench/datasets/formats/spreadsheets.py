"""Tables with named columns: text, LabVIEW text, Excel and Parquet."""

import csv
import io
from pathlib import Path

import numpy as np
import polars as pl

from spallbench.datasets.formats.columns import Column, tidy_rate
from spallbench.datasets.formats.delimited import Table
from spallbench.errors import InputError

CLOCK = "time (s)"


def read_text(path: Path) -> list[Column]:
    with path.open("rb") as file:
        is_labview = b"LabVIEW Measurement" in file.read(32)
    return _read_labview(path) if is_labview else _table_columns(Table(path))


def read_excel(path: Path) -> list[Column]:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }
    # A sheet of notes beside the recording is common, and is much shorter.
    longest = max(map(len, sheets.values()))
    sheets = {name: rows for name, rows in sheets.items() if 10 * len(rows) >= longest}
    columns = []
    for name, rows in sheets.items():
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows(rows)
        prefix = f"{name}." if len(sheets) > 1 else ""
        table = Table(path, text.getvalue().encode())
        columns += [c._replace(name=prefix + c.name) for c in _table_columns(table)]
    return columns


def read_parquet(path: Path) -> list[Column]:
    with path.open("rb") as file:
        frame = pl.read_parquet(file)
    return [
        Column(series.name, series.cast(pl.Float64).to_numpy())
        if series.dtype.is_numeric()
        else _clock(series)
        for series in frame
        if series.dtype.is_numeric() or series.dtype in (pl.Datetime, pl.Duration, pl.Time)
    ]


def _table_columns(table: Table) -> list[Column]:
    numbers = table.layout.numbers
    columns = [
        Column(table.columns[n], v) for n, v in zip(numbers, table.numbers(numbers), strict=True)
    ]
    for index in table.layout.clocks:
        time_of_day = (
            table.text(index).str.extract(r"(\d+:\d\d:\d\d([.,]\d+)?)").str.replace(",", ".")
        )
        columns.append(_clock(time_of_day.str.to_time("%H:%M:%S%.f", strict=False)))
    return columns


def _clock(times: pl.Series) -> Column:
    if times.dtype == pl.Time:
        seconds = np.unwrap(times.to_physical().to_numpy() / 1e9, period=86_400)
    else:
        seconds = (times - times.head(1)).dt.total_nanoseconds().to_numpy() / 1e9
    return Column(CLOCK, seconds)


def _read_labview(path: Path) -> list[Column]:
    import lvm_read

    # read_str, since lvm_read.read would load and leave pickles beside the user's file.
    content = lvm_read.read_str(path.read_text(encoding="utf-8-sig", errors="replace"))
    segments = [content[number] for number in range(content["Segments"])]
    names = segments[0]["Channel names"]
    if any(segment["Channel names"] != names for segment in segments):
        raise InputError(f"{path} has segments with different channels. Save each as a file.")
    data = np.concatenate([segment["data"] for segment in segments])
    step = segments[0].get("Delta_X", [np.nan])[0]
    in_seconds = segments[0].get("X_Dimension", ["Time"])[0] == "Time"
    # LabVIEW rounds the step to microseconds and leaves it at 1 if there is none.
    fs = tidy_rate(1 / step, 0.5e-6 / step) if in_seconds and 0 < step < 1 else None
    return [
        Column(CLOCK, values)
        if name == "X_Value"
        else Column(name, values, None if "X_Value" in names else fs)
        for name, values in zip(names, data.T, strict=False)
        if name != "Comment"
    ]
