"""Whose sampling rate holds: the file's or the user's."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from spallbench.errors import InputError, listed

SECONDS = {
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
PLAUSIBLE_HZ = 200, 1e7
COARSE = 0.005  # a rate that may be further off than this would move the fault lines
_SAME = 1e-4
_USUAL_HZ = 1000, 400_000


class Rate(NamedTuple):
    """What one place in a file says of its rate."""

    fs: float | None
    source: str  # completes "from ..."
    uncertainty: float = 0.0  # relative; the user's rate wins within it
    doubt: str | None = None  # why it gives no rate


class ChosenRate(NamedTuple):
    """The sampling rate that holds, where it comes from, and any note for the user."""

    fs: float
    source: str
    note: str | None = None


def tidy_rate(fs: float, uncertainty: float = 0.0) -> float:
    """The roundest rate within a relative `uncertainty`: a step of 8.33333e-05 s means 12 kHz."""
    tolerance = fs * min(max(uncertainty, 1e-5), 1e-3)
    return next(r for digits in range(9) if abs((r := float(f"{fs:.{digits}e}")) - fs) <= tolerance)


def inferred(fs: float, source: str, uncertainty: float = 0.0, guessed: bool = False) -> Rate:
    """A rate that no header states. It is `guessed` if its unit or meaning had to be assumed."""
    if not PLAUSIBLE_HZ[0] <= fs <= PLAUSIBLE_HZ[1]:
        return Rate(None, source, doubt=f"{source} would mean {fs:.4g} Hz, which is implausible")
    unusual = guessed and not _USUAL_HZ[0] <= fs <= _USUAL_HZ[1]
    return Rate(fs, source, math.inf if unusual else max(uncertainty, _SAME))


def rounding_of(step: float) -> float:
    """The relative uncertainty of a step in seconds, if it is whole microseconds; else 0.

    Loggers round a step to microseconds and then add it up: 83 us may mean 12 kHz.
    """
    microseconds = step * 1e6
    return 0.5 / microseconds if math.isclose(microseconds, round(microseconds)) else 0.0


def choose_rate(
    found: Sequence[Rate], given: float | None, subject: object, option: str, how: str
) -> ChosenRate:
    """The sampling rate that holds, among those `found` in a file and the one `given`.

    A header always wins. The user's rate wins over an inferred one within its uncertainty, and
    where the file gives no usable rate. `option` names the user's, and `how` shows how to give it.
    """
    usable = {rate.fs: rate for rate in sorted(found, key=lambda r: -r.uncertainty) if rate.fs}
    doubt = next((rate.doubt for rate in found if rate.doubt), None)
    if usable:
        fs, best = min(usable.items(), key=lambda item: item[1].uncertainty)
        if not best.uncertainty or all(
            _within(fs, other, max(rate.uncertainty, COARSE)) for other, rate in usable.items()
        ):
            return _against(fs, best, given, option)
        doubt = f"it states rates of {listed(f'{other:g}' for other in sorted(usable))} Hz"
    if not given:
        raise InputError(
            f"The sampling rate of {subject} is unknown{f', as {doubt}' if doubt else ''}. "
            f"If it was sampled evenly, give the rate with {how}."
        )
    return ChosenRate(given, option, f"taken as {given:g} Hz, as {doubt}" if doubt else None)


def _against(fs: float, rate: Rate, given: float | None, option: str) -> ChosenRate:
    if not given:
        rough = (
            f"its rate of {fs:g} Hz, from {rate.source}, may be off; set {option} if you know it"
        )
        return ChosenRate(fs, rate.source, rough if rate.uncertainty > 2 * COARSE else None)
    if rate.uncertainty and _within(fs, given, rate.uncertainty):
        overruled = f"{given:g} Hz from {option} holds, not {fs:g} Hz from {rate.source}"
        return ChosenRate(given, option, None if _within(fs, given, _SAME) else overruled)
    overruled = f"{fs:g} Hz from {rate.source} holds, not {given:g} Hz from {option}"
    return ChosenRate(fs, rate.source, None if _within(fs, given, _SAME) else overruled)


def _within(fs: float, other: float, share: float) -> bool:
    return math.isclose(fs, other, rel_tol=1.1 * share)
