"""A user's arrays, checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from spallbench.datasets.readers.arrays import ArraySet
from spallbench.dsp.bearings import stated_orders
from spallbench.dsp.kinematics import FaultOrders
from spallbench.errors import InputError
from spallbench.splits.spans import natural_order

_COLUMNS = {
    **dict.fromkeys(("label", "recording", "bearing", "condition"), pl.String),
    **dict.fromkeys(("fs", "rpm", "start", *FaultOrders._fields), pl.Float64),
}


def array_set(parts: Sequence[Sequence[Any]], stated: dict[str, Any], orders: Any) -> ArraySet:
    """From `(X, y, meta)` of the rows to split, and perhaps of the test rows.

    `stated` has values for `meta`'s columns: one for all rows, or one for each of the first part.
    """
    if isinstance(orders, str | int):
        stated = stated | stated_orders(orders, None, None)._asdict()  # type: ignore[union-attr]
    elif orders is not None:
        stated = stated | stated_orders(None, orders, None)._asdict()  # type: ignore[union-attr]
    signals, tables = [], []
    for held_out, (X, y, *meta) in enumerate(parts):
        signals += (own := _signals(X))
        facts = {key: v for key, v in stated.items() if not (held_out and np.ndim(v))}
        table = _rows(len(own), y, meta[0] if meta else None, facts)
        tables.append(table.with_columns(held_out=pl.lit(float(held_out))))
    if len({len(signal) for signal in signals}) > 1:
        raise InputError("The rows of X differ in their number of channels.")
    rows = pl.concat(tables).with_columns(length=pl.Series([float(s.shape[1]) for s in signals]))
    rows = rows.with_columns(label=_labels(rows), fs=pl.col("fs").forward_fill())
    rates = rows["fs"].unique()
    if len(rates) > 1 or not 0 < (rates[0] or 0) < np.inf:
        raise InputError("Give the arrays' one sampling rate in Hz, as fs=12000.")
    # Numbered labels keep their order, so that a class's index is its number.
    classes = rows.sort("number", maintain_order=True)["label"].unique(maintain_order=True)
    ordered = natural_order(classes) if rows["number"].has_nulls() else classes.to_list()
    if len(ordered) < 2:
        raise InputError("y holds fewer than two classes.")
    rows = rows.with_columns(shaft_hz=pl.col("rpm") / 60).rename({"recording": "source"})
    return ArraySet(np.ascontiguousarray(np.concatenate(signals, axis=1)), rows, ordered)


def _labels(rows: pl.DataFrame) -> pl.Expr:
    """`y` decides. Where it holds numbers, `meta`'s labels name them if they agree one to one."""
    number, pairs = pl.col("number"), rows.select("number", "label").drop_nulls().unique()
    count = rows["number"].drop_nulls().n_unique()
    if count and count == pairs.height == pairs["number"].n_unique() == pairs["label"].n_unique():
        return pl.coalesce(number.replace_strict(*pairs.get_columns()), "label")
    return pl.coalesce(number.cast(pl.String), "label")


def _signals(X: Any) -> list[np.ndarray]:
    shapes = (
        "X must be numbers of shape (n, samples) or (n, channels, samples), or a list of recordings"
    )
    try:
        rows = [
            np.asarray(row, np.float32) for row in (X if isinstance(X, list) else np.asarray(X))
        ]
    except (TypeError, ValueError) as error:
        raise InputError(f"{shapes}.") from error
    if not rows or any(row.ndim not in (1, 2) or row.shape[-1] < 2 for row in rows):
        raise InputError(f"{shapes}.")
    for number, row in enumerate(rows := [np.atleast_2d(row) for row in rows]):
        if len(row) > row.shape[1]:
            raise InputError(f"{shapes}. Its rows have the shape {row.shape}; swap the last axes.")
        if not np.isfinite(row).all():
            raise InputError(f"Row {number} of X has NaN or infinite samples. Leave it out.")
    return rows


def _rows(count: int, y: Any, meta: Any, stated: dict[str, Any]) -> pl.DataFrame:
    labels = np.asarray(y)
    if labels.shape != (count,):
        raise InputError(f"y must have one label for each of X's {count} rows, not {labels.shape}.")
    if labels.dtype.kind == "f":
        if not np.isfinite(labels).all() or (labels % 1).any():
            raise InputError("y must hold class names or whole numbers.")
        labels = labels.astype(int)
    numbered = labels.dtype.kind in "iub"
    given = {} if meta is None else {key: meta[key] for key in _COLUMNS if key in meta}
    given |= {key: value for key, value in stated.items() if value is not None}
    if not numbered:
        given["label"] = labels
    columns = {
        "number": pl.Series(labels.astype(int) if numbered else [None] * count, dtype=pl.Int64)
    }
    for key, kind in _COLUMNS.items():
        values = np.asarray(given.get(key))
        if values.shape not in ((), (count,)):
            raise InputError(f"{key} must be one value, or one for each of X's {count} rows.")
        cells = np.broadcast_to(values, count).tolist()
        convert: Any = str if kind == pl.String else float
        columns[key] = pl.Series(
            [None if v is None or v != v else convert(v) for v in cells], dtype=kind
        )
    return pl.DataFrame(columns)
