"""The order of a run's snapshots, from the time or the number in their names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from spallbench.errors import InputError

_TIME = r"(?:\D{0,3}(\d\d)\D?(\d\d)(?:\D?(\d\d))?)?(?!\d)"
_YEAR_FIRST = re.compile(rf"(?<!\d)((?:19|20)\d\d)(\D?)(\d\d)\2(\d\d){_TIME}")
_YEAR_LAST = re.compile(r"(?<!\d)\d\d?([.\-_/])\d\d?\1(?:19|20)\d\d(?!\d)")
_REMEDY = (
    "Name each file with one running number or a time such as 2024-03-01_14-30-00, or mark that "
    "part with {time} in data.pattern."
)


def time_in(name: str) -> float | None:
    """Seconds since 1970, of the last date in the name that starts with its year."""
    for match in reversed(list(_YEAR_FIRST.finditer(name))):
        year, _, month, day, hour, minute, second = (
            int(p) if p.isdecimal() else 0 for p in match.groups("")
        )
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
    orders = {tuple(sorted(range(len(names)), key=counter.__getitem__)) for counter in counters}
    if len(orders) != 1:
        problem = "Several numbers disagree on" if orders else "No one number gives"
        raise InputError(
            f"{problem} the order of {names[0]}, ..., {names[-1]}. {_REMEDY} "
            "Mark separate runs with {bearing}."
        )
    return list(counters[-1]), False


def position_of(name: str) -> float | None:
    """Of a single name, such as that of a snapshot which this copy lacks."""
    return time_in(name) or (numbers[0] if len(numbers := _numbers(name)) == 1 else None)


def _numbers(name: str) -> list[float]:
    stem = re.sub(r"\.[A-Za-z]\w{0,4}$", "", name)
    return [float(number) for number in re.findall(r"\d+(?:\.\d+(?![\d.]))?", stem)]
