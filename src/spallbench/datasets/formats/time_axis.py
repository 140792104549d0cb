"""Telling time and index columns from signals, and reading a rate from time stamps."""

import re
from typing import NamedTuple

import numpy as np

from spallbench.datasets.formats.columns import Column, tidy_rate

_SECONDS = {
    prefix + unit: factor
    for factor, prefixes in {
        1: [""],
        1e-3: ["m", "milli"],
        1e-6: ["u", "μ", "micro"],
        1e-9: ["n", "nano"],
    }.items()
    for prefix in prefixes
    for unit in ("s", "sec", "secs", "second", "seconds")
}
_WORD = (
    r"(?:\w+\.)?"  # a struct's or a sheet's name
    r"(?:(?:date|elapsed|rel\w*)?[ _]?time(?:[ _]?stamps?)?|zeit|temps|tiempo|时间|x_value)"
)
# A unit in brackets may be anything; a bare suffix must be known, or time_signal would be time.
_UNIT = rf"[ _/]*(?:[(\[](?P<bracketed>.*)[)\]]|(?:in )?(?P<bare>{'|'.join(_SECONDS)}|min|h))?"
_TIME = re.compile(_WORD + _UNIT)
_MAYBE_TIME = re.compile(rf"(?:{_WORD}|(?:\w+\.)?t|elapsed|(?:\w+\.)?[01]|){_UNIT}")  # if it rises
_INTERVAL = re.compile(rf"(?:dt|delta[ _]?t){_UNIT}")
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
    # Other rising columns, such as revolutions or a temperature, say nothing about the rate.
    if not name or not (match := _MAYBE_TIME.fullmatch(name)):
        return Rate(None)
    unit = match["bracketed"] or match["bare"]
    if not unit and np.median(steps) == 1 and not (stamps % 1).any():
        return Rate(None)
    where = f"the time stamps in column {column.name}"
    if unit and unit not in _SECONDS:
        return Rate(None, f"{where} are in an unknown unit")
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
    fs = 1 / (period * (_SECONDS[unit] if unit else 1))
    if not unit and fs < _SLOWEST_RATE:
        return Rate(None, f"{where} step by {period:.3g} in a unit that is not stated")
    return Rate(tidy_rate(float(fs), 2 * drift / (stamps[-1] - stamps[0])))
