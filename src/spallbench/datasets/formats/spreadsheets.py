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
    columns = []
    for number, series in enumerate(frame, start=1):
        if series.dtype.is_numeric():
            columns.append(Column(series.name, series.cast(pl.Float64).to_numpy(), number=number))
        elif series.dtype in (pl.Datetime, pl.Duration, pl.Time):
            columns.append(Column(CLOCK, _seconds(series), number=number))
    return columns


def _table_columns(table: Table) -> list[Column]:
    numbers = table.layout.numbers
    vectors = zip(numbers, table.numbers(numbers), strict=True)
    columns = [Column(table.columns[n], values, number=n + 1) for n, values in vectors]
    for index in table.layout.clocks:
        text = table.text(index).str.extract(r"(\d+:\d\d:\d\d([.,]\d+)?)").str.replace(",", ".")
        times = text.str.to_time("%H:%M:%S%.f", strict=False)
        columns.append(Column(CLOCK, _seconds(times), number=index + 1))
    return columns


def _seconds(times: pl.Series) -> np.ndarray:
    if times.dtype == pl.Time:
        return np.unwrap(times.to_physical().to_numpy() / 1e9, period=86_400)
    return (times - times.head(1)).dt.total_nanoseconds().to_numpy() / 1e9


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
    fs, error = None, 0.0
    # LabVIEW leaves the step at 1 if there is none, and may round it to microseconds.
    if in_seconds and 0 < step < 1 and "X_Value" not in names:
        error = 0.5e-6 / step if round(step, 6) == step else 0.0
        fs = tidy_rate(1 / step, error)
    return [
        Column(CLOCK, values) if name == "X_Value" else Column(name, values, fs, error)
        for name, values in zip(names, data.T, strict=False)
        if name != "Comment"
    ]
