"""What the lines above a table's numbers say: the columns' names, and perhaps the rate."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from spallbench.datasets.formats.columns import folded
from spallbench.datasets.formats.rates import SECONDS, Rate, inferred, rounding_of, tidy_rate

TIME_UNIT = r"([mµμun]|milli|micro|nano)?(s|secs?|seconds?)|min|h"
_UNIT = re.compile(
    rf"[(\[]?(|-|%|{TIME_UNIT}|m?g|m?v|volts?|pa|n|k?hz|rpm|counts?|°c|[mµu]?m(/s\W?2?²?)?)[)\]]?",
    re.IGNORECASE,
)
_RATE = r"(?:sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|fs|abtastrate|采样频?率)"
_STEP = r"(?:sampl(?:e|ing)[ _]?(?:interval|period)|increment)"
_STATEMENT = re.compile(
    rf"(?:(?P<rate>{_RATE})|{_STEP}) ?(?:[(\[](?P<unit>[^)\]]*)[)\]])?[ :=]*"
    r"(?P<number>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?) ?(?P<suffix>[^\d\s]*)"
)
_HERTZ = {
    **dict.fromkeys(("", "hz", "s/s", "sa/s", "sps"), 1),
    **dict.fromkeys(("khz", "ks/s", "ksa/s", "ksps"), 1000),
}

Rows = Sequence[list[str]]


def column_names(above: Rows, width: int) -> list[str]:
    """The columns' names, from the rows above a table's numbers.

    The header is the last row above the numbers, or the one above a row of units.
    """
    if not above:
        return []
    last = above[-1]
    if len(last) < width or (width > 1 and not any(last[1:])):
        return _legend(above, width)
    if len(above) > 1 and len(above[-2]) >= width and all(above[-2][1:width]):
        units = [*last[:width], *[""] * len(above[-2])]
        if _is_units(last[:width]):
            return [with_time_unit(*pair) for pair in zip(above[-2], units, strict=False)]
    return list(last)


def with_time_unit(name: str, unit: str) -> str:
    """A column's name, with its unit in brackets if that is one of time or frequency."""
    of_an_axis = re.fullmatch(rf"\W?({TIME_UNIT}|k?hz)\W?", unit, re.IGNORECASE)
    return f"{name} ({unit.strip('([])')})" if of_an_axis else name


def stated_rate(above: Rows) -> Rate | None:
    """The rate in a title such as `Sample rate: 12 kHz`, if there is one.

    The value may be in the next cell or row.
    """
    for row, below in pairwise([*above, []]):
        for n, cell in enumerate(row):
            for value in ("", " ".join(row[n + 1 : n + 3]), " ".join(below[n : n + 1])):
                if match := _STATEMENT.fullmatch(folded(f"{cell} {value}")):
                    return _rate_in(match, "start" in map(folded, row))
    return None


def _rate_in(match: re.Match[str], has_start: bool) -> Rate | None:
    unit, source = match["unit"] or match["suffix"], f"its title ({match[0]})"
    number = float(match["number"].replace(",", "."))
    # Without a unit, FS may be the full scale, and an increment that of anything. An
    # oscilloscope's stands beside its start.
    unclear = match[0].startswith("fs") or (match[0].startswith("increment") and not has_start)
    vague = math.inf if unclear and not unit else 0
    if match["rate"] and unit in _HERTZ:
        return inferred(number * _HERTZ[unit], source, vague, guessed=not unit)
    if not match["rate"] and number and (step := number * SECONDS.get(unit or "s", 0)):
        return inferred(tidy_rate(1 / step), source, vague or rounding_of(step), guessed=not unit)
    return None


def _legend(above: Rows, width: int) -> list[str]:
    """Analysers list the channels among their settings, as in `Legend, Channel1, Channel2`."""
    for row in filter(any, above if width > 1 else []):
        key, *names = filter(None, row)
        if len(set(names)) == width and re.search(r"legend|name|channel|label", key, re.I):
            return names
    return []


def _is_units(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in filled) >= len(filled)
