"""Tables with a row for each sample and channel, such as `time, axis, value`."""

import re
from collections.abc import Sequence

import numpy as np

from spallbench.datasets.formats.columns import Column
from spallbench.datasets.formats.time_axis import is_axis

_MOST_CHANNELS = 64
_LOOKED_AT = 4096
_CHANNELS = re.compile(
    r"(ch(an(nel)?)?|kanal|axis|achse|sensor|variable|通道)([ _]?(id|name))?", re.I
)
_PIECES = re.compile(r"block|segment|frame|packet|chunk", re.I)  # of one signal


def widened(columns: Sequence[Column]) -> list[Column]:
    """The table with a column for each channel. Any other table stays as it is."""
    usable = [column for column in columns if not (column.problem or column.left_out)]
    for key in usable:
        rest = [column for column in usable if column is not key and not column.words]
        if rest and (members := _rows_by_channel(key, rest)):
            damaged = [column for column in columns if column.problem]
            return _spread(members, rest) + damaged
    return list(columns)


def _rows_by_channel(key: Column, rest: Sequence[Column]) -> dict[str, np.ndarray]:
    values = key.values
    if len(np.unique(values[:_LOOKED_AT])) > _MOST_CHANNELS or (values % 1).any():
        return {}
    kinds, counts = np.unique(values, return_counts=True)
    if not 2 <= len(kinds) <= _MOST_CHANNELS or len(values) < 32 or _PIECES.search(key.name):
        return {}
    kinds = kinds[np.argsort(counts < counts.max() / 2, kind="stable")]  # slow channels last
    names = [key.words[int(kind)] if key.words else f"{key.name} {kind:g}" for kind in kinds]
    members = {
        name: np.flatnonzero(values == kind) for name, kind in zip(names, kinds, strict=True)
    }
    first, second = list(members.values())[:2]
    times = [c for c in rest if is_axis(c._replace(values=c.values[first]))]
    shared = any(_same_times(time.values[second], time.values[first]) for time in times)
    in_turns = np.mean(values[len(kinds) :] == values[: -len(kinds)]) > 0.98
    changing = np.mean(values[1:] != values[:-1]) > 0.98
    is_name = key.words or any(word in key.name.casefold() for word in ("ch", "ax", "sensor", "id"))
    apart = key.words and any(
        abs(c.values[second].mean() - c.values[first].mean()) > 10 * c.values[first].std()
        for c in rest
        if not any(c is time for time in times)
    )
    # The column says so, or the channels go through the same times, take turns, or lie far apart.
    is_key = _CHANNELS.fullmatch(key.name) or shared or (in_turns and changing and is_name) or apart
    return members if is_key else {}


def _same_times(one: np.ndarray, other: np.ndarray) -> bool:
    distinct = len(np.unique(one)) > len(one) / 2
    return bool(distinct and np.isin(one, other).mean() > 0.9)


def _spread(members: dict[str, np.ndarray], rest: Sequence[Column]) -> list[Column]:
    first = next(iter(members.values()))
    axes = [column for column in rest if is_axis(column._replace(values=column.values[first]))]
    signals = [column for column in rest if not any(column is axis for axis in axes)]
    # A counter of the rows would seem to skip those of the other channels.
    lengths = {len(rows): rows for rows in members.values()}
    return [
        axis._replace(values=axis.values[rows], number=None)
        for rows in lengths.values()
        for axis in axes
        if not (np.diff(axis.values) == 1).all()
    ] + [
        signal._replace(
            name=name if len(signals) == 1 else f"{name}.{signal.name}",
            values=signal.values[rows],
            number=None,
        )
        for name, rows in members.items()
        for signal in signals
    ]
