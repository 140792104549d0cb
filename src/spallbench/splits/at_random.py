"""The protocol of most papers: cut windows first, then deal them out."""

import numpy as np
import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.errors import InputError
from spallbench.splits.spans import ROLES, Splitter, WindowSpec, as_spans, window_grid


class RandomSplit(Splitter):
    """Deals windows out to the roles at random.

    Stratified by class. A step below the window's length puts test samples into training.
    """

    may_share_samples = True

    def split(self, catalog: Catalog, window: WindowSpec, seed: int) -> pl.DataFrame:
        lengths = catalog.recordings["length"].to_numpy()
        step = window.step or window.length
        row, first = window_grid(np.zeros_like(lengths), lengths, window.length, step)
        windows = catalog.recordings.select("recording", "fs")[row]
        windows = windows.with_columns(first=first, end=first + window.length)
        class_index = catalog.recordings["class_index"].to_numpy()[row]
        rng = np.random.default_rng(seed)
        shuffled = {
            name: rng.permutation(np.flatnonzero(class_index == index))
            for index, name in enumerate(catalog.classes)
        }
        folds = []
        for fold in range(self.folds or 1):
            role = np.empty(len(row), dtype=np.int64)
            for name, members in shuffled.items():
                role[members] = self._roles(name, len(members), fold)
            dealt = windows.with_columns(role=pl.Series(ROLES).gather(role))
            folds.append(as_spans(dealt if window.step else _join_neighbours(dealt), fold))
        return pl.concat(folds)

    def _roles(self, name: str, count: int, fold: int) -> np.ndarray:
        """Indices into ROLES. The test block moves through the shuffled windows fold by fold."""
        if self.folds:
            first, end = (edge * count // self.folds for edge in (fold, fold + 1))
        else:
            first, end = round(self.train_ratio * count), count
        side = count - (end - first)
        val = max(1, round(self.val_ratio * side))
        sizes = side - val, val, end - first
        if min(sizes) < 1:
            raise InputError(
                f"The class {name} has {count} windows, too few for training, validation and test. "
                "Change split.train_ratio or split.folds, or lower model.window."
            )
        return np.roll(np.repeat(range(len(ROLES)), sizes), end)


def _join_neighbours(windows: pl.DataFrame) -> pl.DataFrame:
    """Adjacent windows of one role become one span, which leaves room for random offsets."""
    run = pl.struct("recording", "role").rle_id().alias("run")
    return windows.group_by(run, maintain_order=True).agg(
        pl.col("recording", "fs", "role", "first").first(), pl.col("end").last()
    )
