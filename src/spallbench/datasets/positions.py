"""The order of a run's snapshots, from the time or the number in their names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from spallbench.errors import InputError

Column = tuple[float, ...]

_CLOCK = (
    r"(?:\D{0,4}?(?P<hour>\d\d?(?=\D\d\d)|\d\d)\D?(?P<minute>\d\d)(?:\D?(?P<second>\d\d))?"
    r"(?:\W?(?P<half>[ap])m(?![a-z]))?)?"
)
_YEAR_FIRST = [
    re.compile(rf"(?<!\d)(?P<year>(?:19|20)\d\d){date}{_CLOCK}(?!\d)", re.IGNORECASE)
    for date in (r"\D(?P<month>\d\d?)\D(?P<day>\d\d?)", r"(?P<month>\d\d)(?P<day>\d\d)")
]
_YEAR_LAST = re.compile(r"(?<!\d)\d\d?([.\-_/])\d\d?\1(?:19|20)\d\d(?!\d)")
_REMEDY = (
    "Name each file with one running number or a time such as 2024-03-01_14-30-00, or mark that "
    "part with {time} in data.pattern."
)


def time_in(name: str) -> float | None:
    """Seconds since 1970, of the last date in the name that starts with its year."""
    matches = [match for pattern in _YEAR_FIRST for match in pattern.finditer(name)]
    for match in sorted(matches, key=lambda match: -match.start()):
        *numbers, half = match.groups("0")
        year, month, day, hour, minute, second = map(int, numbers)
        hour = hour if half == "0" else hour % 12 + 12 * (half.lower() == "p")
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    return None


def positions(names: Sequence[str]) -> tuple[list[float], bool]:
    """A different number for each name, which rises along the run; and whether it is a time."""
    times = [time for time in map(time_in, names) if time is not None]
    if len(set(times)) == len(names):
        return times, True
    if found := next(filter(_YEAR_LAST.search, names), None):
        raise InputError(f"In {found}, the date could start with the day or the month. {_REMEDY}")
    numbers = [_numbers(name) for name in names]
    if odd := [i for i, own in enumerate(numbers) if not own or len(own) != len(numbers[0])]:
        raise InputError(
            f"{names[odd[0]]} has no number, or not as many as {names[0]}, so its place in the run "
            f"is unknown. {_REMEDY}"
        )
    counters = [c for c in zip(*numbers, strict=True) if len(set(c)) == len(names)]
    orders = {tuple(np.argsort(counter)) for counter in counters}
    # A date must agree too, or the time of day could pass for the running number.
    orders |= {tuple(np.lexsort((counters[-1], c))) for c in _slow_counters(numbers, counters)}
    if len(orders) != 1:
        problem = "Several numbers disagree on" if orders else "No one number gives"
        raise InputError(
            f"{problem} the order of {names[0]}, ..., {names[-1]}. {_REMEDY} "
            "Mark separate runs with {bearing}."
        )
    return list(counters[-1]), False


def _slow_counters(numbers: Sequence[list[float]], counters: Sequence[Column]) -> list[Column]:
    """The columns that could be dates: long numbers that vary, but do not tell the names apart."""
    columns = zip(*numbers, strict=True) if counters else []
    return [c for c in columns if 1 < len(set(c)) < len(c) and min(c) >= 100_000]


def position_of(name: str) -> float | None:
    """Of a single name, such as that of a snapshot which this copy lacks."""
    return time_in(name) or (numbers[0] if len(numbers := _numbers(name)) == 1 else None)


def _numbers(name: str) -> list[float]:
    stem = re.sub(r"\.[A-Za-z]\w{0,4}$", "", name)
    return [float(number) for number in re.findall(r"\d+(?:\.\d+(?![\d.]))?", stem)]
