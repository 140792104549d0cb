"""Telling time and index columns from signals, and reading a rate from time stamps."""

import re
from typing import NamedTuple

import numpy as np

from spallbench.datasets.formats.columns import Column, tidy_rate

_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9}
_UNIT = rf"[\W_]*(?:in )?({'|'.join(_SECONDS)})?\W*"
_TIME = re.compile(rf"(?:.*\.)?(?:(?:date[ _]?)?time(?:[ _]?stamps?)?|zeit|时间|x_value){_UNIT}")
_INTERVAL = re.compile(rf"(?:dt|delta[ _]?t){_UNIT}")
_ANY_UNIT = re.compile(rf"(?:.*[\W_])?({'|'.join(_SECONDS)})\W*")
_SLOWEST_RATE = 200  # Hz; stamps without a unit that imply less are not in seconds


class Rate(NamedTuple):
    fs: float | None
    doubt: str | None = None  # why the column gives no rate


def is_axis(column: Column) -> bool:
    """Named as time, or never falling, which no vibration does."""
    name, values = column.name.casefold(), column.values
    if _TIME.fullmatch(name) or _INTERVAL.fullmatch(name):
        return True
    rising = values[1:] >= values[:-1]
    # Counters wrap around now and then, and stamps may step back.
    mostly_rising = rising.mean() > 0.995 and (values[1:] > values[:-1]).mean() > 0.5
    return bool(mostly_rising or (rising.all() and values[-1] > values[0]))


def rate_of(column: Column) -> Rate:
    name, stamps = column.name.casefold(), column.values.astype(np.float64)
    steps = np.diff(stamps)
    unit = _ANY_UNIT.fullmatch(name)
    if _INTERVAL.fullmatch(name) or (not unit and np.median(steps) == 1 and not (stamps % 1).any()):
        return Rate(None)
    where = f"the time stamps in column {column.name}"
    if not np.isfinite(stamps).all() or stamps[-1] <= stamps[0]:
        return Rate(None, f"{where} do not advance")
    position = np.arange(len(stamps)) - (len(stamps) - 1) / 2
    period = position @ (stamps - stamps.mean()) / (position @ position)
    drift = np.abs(stamps - stamps.mean() - period * position).max()
    # Rounded stamps stray by up to their resolution, which is the smallest step that they show.
    if drift > max(steps[steps > 0].min(), period) or steps.min() < 0:
        return Rate(
            None,
            f"{where} are too uneven to use: steps run from {steps.min():.3g} to {steps.max():.3g}",
        )
    fs = 1 / (period * (_SECONDS[unit[1]] if unit else 1))
    if not unit and fs < _SLOWEST_RATE:
        return Rate(None, f"{where} step by {period:.3g} in a unit that is not stated")
    return Rate(tidy_rate(float(fs), 2 * drift / (stamps[-1] - stamps[0])))
