"""Carving validation out of the training side, by time."""

import logging

import polars as pl

from spallbench.dsp.resampling import FILTER_REACH
from spallbench.errors import InputError
from spallbench.splits.short_files import deal_in_order
from spallbench.splits.spans import WindowSpec

log = logging.getLogger(__name__)

# The filters spread each raw sample to both sides, so neighbouring roles are kept apart.
GAP = 2 * FILTER_REACH


def validate_on_the_end(side: pl.DataFrame, val_ratio: float, window: WindowSpec) -> pl.DataFrame:
    """Give roles to a table of stretches: the end of each recording's longest is validation."""
    size = pl.col("end") - pl.col("first")
    val_length = (size.sum().over("recording") * val_ratio).round().cast(pl.Int64)
    side = side.with_columns(
        longest=size.rank("ordinal", descending=True).over("recording") == 1,
        val_first=pl.col("end") - val_length.clip(window.length),
    )
    stretches = pl.concat(
        [
            side.filter("longest").with_columns(
                end=pl.col("val_first") - GAP, role=pl.lit("train")
            ),
            side.filter("longest").with_columns(first="val_first", role=pl.lit("val")),
            side.filter(~pl.col("longest"), size >= window.length).with_columns(
                role=pl.lit("train")
            ),
        ]
    )
    return stretches.drop("longest", "val_first")


def too_short(stretches: pl.DataFrame, window: WindowSpec) -> pl.DataFrame:
    """The stretches that cannot hold one window."""
    return stretches.filter(pl.col("end") - pl.col("first") < window.length)


def with_room(
    stretches: pl.DataFrame,
    short: pl.DataFrame,
    window: WindowSpec,
    val_ratio: float,
    tested: tuple[float, float] | None = None,
    folds: int = 1,
) -> pl.DataFrame:
    """The stretches, with the recordings of the `short` ones dealt out whole instead."""
    if not short.height:
        return stretches
    files = short.unique("recording", maintain_order=True)
    dealt = deal_in_order(files, val_ratio, tested, folds) if window.whole_files else None
    if dealt is None:
        worst = short.row(0, named=True)
        raise InputError(
            f"Recording {worst['recording']} is too short to split by time: its "
            f"{worst['length']:,} samples leave no {worst['role']} window of {window.length:,}, "
            "and a class has too few such files to split between them. Change split.train_ratio "
            "or split.folds, lower model.window, or remove the recording."
        )
    log.info("%d recordings are too short to cut, and are split between files.", files.height)
    return pl.concat(
        [stretches.join(files, on="recording", how="anti", maintain_order="left"), dealt]
    )
