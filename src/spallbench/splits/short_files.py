"""Splitting by time between files, where they are too short to be cut."""

import polars as pl

from spallbench.datasets.positions import positions
from spallbench.errors import InputError
from spallbench.splits.spans import ROLES, natural_order

_SERIES = (("label", "bearing", "condition"), ("label", "bearing"), ("label",))


def deal_in_order(
    files: pl.DataFrame, val_ratio: float, tested: tuple[float, float] | None, folds: int = 1
) -> pl.DataFrame | None:
    """Whole recordings with their roles, or None if a class has too few for each role.

    Of each series of files, the share from `tested[0]` to `tested[1]` is for the test, and the
    last of the others validate.
    """
    fewest = max(len(ROLES) if tested else 2, folds)
    for keys in _SERIES:
        series = files.partition_by(keys, maintain_order=True)
        if min(one_series.height for one_series in series) >= fewest:
            dealt = (_in_order(one_series) for one_series in series)
            return pl.concat(
                one_series.with_columns(
                    role=pl.Series(_roles(one_series.height, val_ratio, tested))
                )
                for one_series in dealt
            ).with_columns(first=pl.lit(0, pl.Int64), end="length")
    return None


def _roles(count: int, val_ratio: float, tested: tuple[float, float] | None) -> list[str]:
    first, end = (round(count * share) for share in tested or (0, 0))
    if tested:
        first = min(max(first, end - count + 2), count - 1)
        end = max(end, first + 1)
    side = count - (end - first)
    val = min(max(round(val_ratio * side), 1), side - 1)
    roles = ["train"] * (side - val) + ["val"] * val
    return roles[:first] + ["test"] * (end - first) + roles[first:]


def _in_order(series: pl.DataFrame) -> pl.DataFrame:
    """By the time or number in the names; else as a file manager would list them."""
    if not series["time"].has_nulls():
        return series.sort("time")
    names = series["recording"]
    try:
        places = positions(names.to_list())[0]
    except InputError:
        order = {name: place for place, name in enumerate(natural_order(names))}
        places = [order[name] for name in names]
    return series.sort(pl.Series(places))
