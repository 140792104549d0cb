"""The protocol of most papers: cut windows first, then deal them out."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.errors import InputError
from spallbench.splits.spans import (
    ROLES,
    Splitter,
    WindowSpec,
    as_spans,
    require_one_window,
    window_grid,
)


@dataclass(frozen=True)
class RandomSplit(Splitter):
    """Stratified by class. A step below the window's length puts test samples into training."""

    train_ratio: float
    val_ratio: float
    may_share_samples = True

    def split(self, catalog: Catalog, window: WindowSpec, seed: int) -> pl.DataFrame:
        require_one_window(catalog, window)
        lengths = catalog.recordings["length"].to_numpy()
        step = window.step or window.length
        row, first = window_grid(np.zeros_like(lengths), lengths, window.length, step)
        class_index = catalog.recordings["class_index"].to_numpy()[row]
        chance = np.random.default_rng(seed)
        role = np.empty(len(row), dtype=np.int64)
        for index, name in enumerate(catalog.classes):
            members = chance.permutation(np.flatnonzero(class_index == index))
            role[members] = np.repeat(range(len(ROLES)), self._sizes(name, len(members)))
        windows = catalog.recordings.select("recording", "fs")[row].with_columns(
            first=first, end=first + window.length, role=pl.Series(ROLES).gather(role)
        )
        return as_spans(windows if window.step else _join_neighbours(windows))

    def _sizes(self, name: str, count: int) -> tuple[int, int, int]:
        training_side = round(self.train_ratio * count)
        val = max(1, round(self.val_ratio * training_side))
        sizes = training_side - val, val, count - training_side
        if min(sizes) < 1:
            raise InputError(
                f"The class {name} has {count} windows, too few for training, validation and test "
                f"at split.train_ratio={self.train_ratio}. Change the ratio, or lower model.window."
            )
        return sizes


def _join_neighbours(windows: pl.DataFrame) -> pl.DataFrame:
    """Adjacent windows of one role become one span, which leaves room for random offsets."""
    run = pl.struct("recording", "role").rle_id().alias("run")
    return windows.group_by(run, maintain_order=True).agg(
        pl.col("recording", "fs", "role", "first").first(), pl.col("end").last()
    )
