"""Telling time, index and frequency columns from signals, and what they say of the samples."""

import re

import numpy as np

from spallbench.datasets.formats.columns import Column, folded
from spallbench.datasets.formats.rates import (
    COARSE,
    PLAUSIBLE_HZ,
    SECONDS,
    Rate,
    inferred,
    rounding_of,
    tidy_rate,
)

_OWNER = r"(?:[\w ]+\.)*"  # a struct's or a sheet's name
_WORD = r"(?:(?:date|elapsed|rel\w*)?[ _]?time(?:[ _]?stamps?)?|zeit|temps|tiempo|时间|x_value)"
# A unit in brackets may be anything; a bare suffix must be known, or time_signal would be time.
_UNIT = rf"[ _/]*(?:[(\[](?P<bracketed>.*)[)\]]|(?:in )?(?P<bare>{'|'.join(SECONDS)}|min|h))?"
_TIME = re.compile(_OWNER + _WORD + _UNIT)
_MAYBE_TIME = re.compile(rf"{_OWNER}(?:{_WORD}|t|x(?:\.\d+)?|elapsed|[01]|){_UNIT}")  # if it rises
_INTERVAL = re.compile(rf"(?:dt|delta[ _]?t){_UNIT}")
_TICKS = re.compile(r"time|zeit|stamp|millis|micros|ticks?\b|^t$|\b[mu]?s\b|_[mu]?s$")
_FREQUENCY = re.compile(rf"{_OWNER}(?:f$|fre[qc]|fréq|orders?\b|频率)|\bk?hz\b|\bcpm\b")
_OF_THE_SHAFT = re.compile(r"enc|tach|angle|pulse|position|rev")
_LOOKED_AT = 1 << 20


def is_axis(column: Column) -> bool:
    """Whether a column is an axis: named as time, or never falling, which no vibration does."""
    if column.words or column.left_out:
        return False
    name, values = folded(column.name), column.values[:_LOOKED_AT]
    if _TIME.fullmatch(name) or _INTERVAL.fullmatch(name):
        return True
    rising = values[1:] >= values[:-1]
    # Counters wrap around now and then, and stamps may step back.
    mostly_rising = rising.mean() > 0.99 and (values[1:] > values[:-1]).mean() > 0.5
    return bool(mostly_rising or (rising.all() and values[-1] > values[0]))


def is_frequency(axis: Column) -> bool:
    """Whether an axis is that of a spectrum.

    Named so, and rising in every row, which a drive's frequency does not.
    """
    name, values = folded(axis.name), axis.values[:_LOOKED_AT]
    named = _FREQUENCY.search(name) and not _TICKS.search(name)
    return bool(named and np.mean(values[1:] > values[:-1]) > 0.9)


def skipped_samples(axis: Column) -> np.ndarray:
    """How many samples a counter skips, at each place where it does."""
    counts = axis.values.astype(np.float64)
    steps = np.diff(counts)
    if _TICKS.search(folded(axis.name)) or (counts % 1).any() or np.mean(steps == 1) < 0.5:
        return np.empty(0, int)
    if (steps == 0).any() or _OF_THE_SHAFT.search(folded(axis.name)):  # it counts something else
        return np.empty(0, int)
    return (steps[steps > 1] - 1).astype(int)


def rate_of(axis: Column) -> Rate | None:
    """What a column of time stamps says of the sampling rate.

    None for a column that says nothing of the rate, such as revolutions or a temperature.
    """
    name, stamps = folded(axis.name), axis.values.astype(np.float64)
    if not (match := _MAYBE_TIME.fullmatch(name)):
        return None
    unit, steps = match["bracketed"] or match["bare"], np.diff(stamps)
    if not unit and (steps == 1).all():
        return None
    source = f"the time stamps in column {axis.name}"

    def unusable(reason: str) -> Rate:
        return Rate(None, source, doubt=f"{source} {reason}")

    if unit and unit not in SECONDS:
        return unusable("are in an unknown unit")
    if axis.problem or not np.isfinite(stamps).all():
        return unusable("are not all readable")
    if stamps[-1] <= stamps[0]:
        return unusable("do not advance")
    position = np.arange(len(stamps)) - (len(stamps) - 1) / 2
    period = position @ (stamps - stamps.mean()) / (position @ position)
    drift = np.abs(stamps - stamps.mean() - period * position).max()
    # Rounded stamps stray by up to their resolution, which is the smallest step that they show.
    resolution = steps[steps > 0].min()
    if drift > max(resolution, period) or steps.min() < 0:
        return unusable(
            f"are too uneven to use: steps run from {steps.min():.3g} to {steps.max():.3g}"
        )
    if (error := float(2 * drift / (stamps[-1] - stamps[0]))) > COARSE:
        return unusable(f"are too coarse: they advance in steps of {resolution:.3g}")
    seconds = float(period * (SECONDS[unit] if unit else 1))
    if not unit and not PLAUSIBLE_HZ[0] <= 1 / seconds <= PLAUSIBLE_HZ[1]:
        return unusable(f"step by {period:.3g} in a unit that is not stated")
    fs = tidy_rate(1 / seconds, error)
    # A round rate such as 20 kHz is seldom a rounded step, so 1% is all that it concedes.
    rounding = min(rounding_of(seconds), 0.01 if fs % 100 == 0 else 1)
    return inferred(fs, source, max(error, rounding), guessed=not unit)
