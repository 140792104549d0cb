"""What a fold's test set has in common with its training side, validation included."""

from typing import NamedTuple

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.errors import InputError, listed
from spallbench.splits.spans import Splitter, in_samples


class Audit(NamedTuple):
    shared_sample_fraction: float  # of the test set's samples
    shared_recordings: int
    shared_conditions: int | None  # None where the recordings state no condition
    shared_bearings: int


def audit_fold(spans: pl.DataFrame, catalog: Catalog, splitter: Splitter) -> Audit:
    """Audit one fold, and stop if it shares samples against its protocol's promise."""
    # On a timeline that recordings with samples in common share, whatever their names.
    stretches = in_samples(spans, catalog).with_columns(
        pl.col("first", "end") + pl.col("origin_start") - pl.col("origin_start").min()
    )
    train, val, test = (stretches.filter(role=role) for role in ("train", "val", "test"))
    training_side = pl.concat([train, val])
    shared_samples = _overlap(test, training_side)
    if not splitter.may_share_samples and (leak := shared_samples or _overlap(train, val)):
        names = stretches.unique("recording", maintain_order=True)
        twins = names.filter(pl.col("origin").is_duplicated()).sort("origin", "recording")[
            "recording"
        ]
        remedy = (
            f"The same signal is in {listed(twins, 4)}; keep each sample in one file only."
            if len(twins)
            else "Mend the protocol; only split=random may share samples."
        )
        raise InputError(
            f"The split gives {leak:,} samples more than one role, so its scores would be "
            f"inflated. {remedy}"
        )

    def shared(column: str) -> int:
        return len(set(test[column].drop_nulls()) & set(training_side[column]))

    return Audit(
        shared_sample_fraction=shared_samples / _covered(test),
        shared_recordings=shared("origin"),
        shared_conditions=None if test["condition"].is_null().all() else shared("condition"),
        shared_bearings=shared("bearing"),
    )


def _overlap(one: pl.DataFrame, other: pl.DataFrame) -> int:
    return _covered(one) + _covered(other) - _covered(pl.concat([one, other]))


def _covered(stretches: pl.DataFrame) -> int:
    """How many distinct samples lie in the stretches."""
    reached = pl.col("end").cum_max().shift(fill_value=0).over("origin")
    new = (pl.col("end") - pl.max_horizontal("first", reached)).clip(0)
    return stretches.select("origin", "first", "end").sort("first").select(new.sum()).item()
