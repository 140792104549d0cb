"""Does the model recognise a later stretch of the recordings that it trained on?"""

from dataclasses import dataclass

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.dsp.resampling import FILTER_REACH
from spallbench.errors import InputError
from spallbench.splits.spans import Splitter, WindowSpec, as_spans, require_one_window

# The filters spread each raw sample to both sides, so neighbouring roles are kept apart.
GAP = 2 * FILTER_REACH


@dataclass(frozen=True)
class TimeSplit(Splitter):
    """Each recording runs: training, a gap, validation, a gap, test."""

    train_ratio: float
    val_ratio: float

    def split(self, catalog: Catalog, window: WindowSpec, seed: int) -> pl.DataFrame:
        require_one_window(catalog, window)
        cut = (pl.col("length") * self.train_ratio).round().cast(pl.Int64)
        val_length = (cut * self.val_ratio).round().cast(pl.Int64).clip(window.length)
        val_first = cut - GAP - val_length
        bounds = {
            "train": (pl.lit(0, pl.Int64), val_first - GAP),
            "val": (val_first, cut - GAP),
            "test": (cut, pl.col("length")),
        }
        stretches = pl.concat(
            catalog.recordings.with_columns(first=first, end=end, role=pl.lit(role))
            for role, (first, end) in bounds.items()
        )
        short = stretches.filter(pl.col("end") - pl.col("first") < window.length)
        if short.height:
            worst = short.row(0, named=True)
            raise InputError(
                f"Recording {worst['recording']} is too short to split by time: its "
                f"{worst['length']:,} samples leave no {worst['role']} window of {window.length:,} "
                f"at split.train_ratio={self.train_ratio}. "
                "Change the ratio, lower model.window, or remove the recording."
            )
        return as_spans(stretches)
