"""A user's recording in any format: which columns are its signals, and at what rate."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from math import isclose
from pathlib import Path
from typing import NamedTuple

from spallbench.datasets.formats import instruments, matlab, spreadsheets
from spallbench.datasets.formats.columns import Column
from spallbench.datasets.formats.time_axis import is_axis, rate_of
from spallbench.datasets.reader import ONLY_CHANNEL, Signals
from spallbench.errors import InputError, NoSuchChannel, first_line, listed, suggest

READERS: dict[str, Callable[[Path], list[Column]]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".asc", ".lvm"), spreadsheets.read_text),
    ".xlsx": spreadsheets.read_excel,
    ".parquet": spreadsheets.read_parquet,
    ".mat": matlab.read_columns,
    ".npy": instruments.read_npy,
    ".wav": instruments.read_wav,
    ".tdms": instruments.read_tdms,
    **dict.fromkeys((".uff", ".unv", ".uff58"), instruments.read_uff),
}
_SAME_RATE = 0.02  # files round their time steps


class Options(NamedTuple):
    """How the user sets the channels and the rate, for the messages."""

    channels: str = "data.channels"
    fs: str = "data.fs"
    joiner: str = "="


_SETTINGS = Options()


def is_recording(path: Path, snapshots: bool) -> bool:
    """Loggers name snapshots by their time alone, as in 2004.02.12.10.32.39. Those are text."""
    by_time = snapshots and re.fullmatch(r"\d[\d.:_ T-]*", path.name)
    return bool(by_time) or path.suffix.lower() in READERS


def read_signals(
    path: Path, channels: Sequence[str], fs: float | None, options: Options = _SETTINGS
) -> Signals:
    """`fs` serves if the file gives no rate. A file with an unknown suffix is read as text."""
    columns = _read_columns(path)
    axes = [column for column in columns if is_axis(column)]
    chosen = [_choose(path, columns, axes, channel, options) for channel in channels]
    if len({id(column) for column in chosen}) < len(chosen):
        raise InputError(f"{options.channels} names one column of {path} twice.")
    vectors = [column.values for column in chosen]
    rates = [rate_of(axis) for axis in axes if len(axis.values) == len(vectors[0])]
    stated = sorted({c.fs for c in chosen if c.fs} or {rate.fs for rate in rates if rate.fs})
    doubt = next((rate.doubt for rate in rates if rate.doubt), None)
    if stated and not isclose(stated[0], stated[-1], rel_tol=_SAME_RATE):
        if any(column.fs for column in chosen):
            raise InputError(
                f"The channels of {path} differ in rate. Choose fewer {options.channels}."
            )
        stated, doubt = [], f"its time columns disagree, at {listed(stated)} Hz"
    error = max(column.fs_error for column in chosen)
    if stated and fs and not isclose(stated[0], fs, rel_tol=max(_SAME_RATE, 1.1 * error)):
        return Signals(
            vectors, stated[0], f"its own rate of {stated[0]:g} Hz holds, not {options.fs}"
        )
    if fs:
        return Signals(
            vectors, fs, f"taken as {fs:g} Hz, as {doubt}" if doubt and not stated else None
        )
    if stated:
        rough = f"its rate of {stated[0]:g} Hz is good to {error:.0%} only; set {options.fs}"
        return Signals(vectors, stated[0], rough if error > 0.005 else None)
    raise InputError(
        f"The sampling rate of {path} is unknown{f', as {doubt}' if doubt else ''}. "
        f"If it was sampled evenly, give the rate with {options.fs}{options.joiner}HZ."
    )


def _read_columns(path: Path) -> list[Column]:
    if not path.stat().st_size:
        raise InputError(f"{path} is empty. Replace it, or remove it.")
    try:
        columns = READERS.get(path.suffix.lower(), spreadsheets.read_text)(path)
    except (InputError, ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has its own types for damaged files
        reason = first_line(error)
        raise InputError(
            f"{path} is truncated or not a {path.suffix} file: {reason}. Replace it, or remove it."
        ) from error
    return [column for column in columns if len(column.values) > 1]


def _choose(
    path: Path, columns: Sequence[Column], axes: Sequence[Column], channel: str, options: Options
) -> Column:
    signals = [column for column in columns if not any(column is axis for axis in axes)]
    if not signals:
        raise InputError(
            f"{path} holds no signal: it is truncated, or has only times and single values. "
            "Replace it, or remove it."
        )
    names, wanted = [column.name for column in signals], channel.casefold()
    matches = [c for c in columns if c.name.casefold() == wanted]
    if not matches and channel == ONLY_CHANNEL:
        # A constant column is a note, such as the speed or the label.
        matches = [c for c in signals if c.values.min() != c.values.max()] or signals[:1]
    elif not matches and channel.isdecimal():
        matches = [c for n, c in enumerate(columns, start=1) if (c.number or n) == int(channel)]
    matches = matches or [c for c in signals if fnmatchcase(c.name.casefold(), wanted)]
    # A word of the name, such as DE for X105_DE_time.
    matches = matches or [c for c in signals if wanted in re.split(r"[\W_]+", c.name.casefold())]
    if not matches:
        raise NoSuchChannel(
            f"{path} has no channel {channel} ({options.channels}). {suggest(channel, names)}"
        )
    if len(matches) > 1:
        raise InputError(
            f"{path} has several signals: {listed(c.name for c in matches)}. "
            f"Choose with {options.channels}{options.joiner}NAME, or a column's number."
        )
    if any(matches[0] is axis for axis in axes):
        raise NoSuchChannel(
            f"Column {matches[0].name} of {path} is a time or an index, not a signal. "
            f"Set {options.channels} to one of: {listed(names)}."
        )
    return matches[0]
