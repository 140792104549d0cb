"""Which windows each training epoch holds."""

from typing import Literal

import numpy as np
import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.digests import seed_from
from spallbench.errors import InputError
from spallbench.settings import Settings
from spallbench.windows.placement import Windows, at_random_offsets, on_grid
from spallbench.windows.scarcity import impose_imbalance, keep_share, rebalance

# The labelled windows; each of those just once; windows chosen without regard to labels; or all
# the training samples, end to end.
Feed = Literal["labelled", "once", "unlabelled", "whole"]


class Epochs:
    def __init__(self, catalog: Catalog, stretches: pl.DataFrame, settings: Settings) -> None:
        self.stretches, self.settings, data = stretches, settings, settings.data
        self._class_index = catalog.recordings["class_index"].to_numpy()
        self._usual_size = data.windows_per_class * stretches["class_index"].n_unique()
        self._by_class = stretches.partition_by("class_index", maintain_order=True)
        length, few_labels = settings.model.window, data.label_fraction < 1
        self._scarce = bool(settings.split.train_size or few_labels or data.imbalance)
        if data.step and data.step < length and (few_labels or data.imbalance):
            raise InputError(
                f"With data.step={data.step} windows overlap, so the few that data.label_fraction "
                "or data.imbalance keeps would still show most of the signal. Set data.step=null."
            )
        self._fixed = on_grid(stretches, length, data.step) if data.step else None
        # Pre-training keeps to a set only where the user fixed one.
        self._unlabelled = self._fixed
        if not self._fixed and (settings.split.train_size or few_labels):
            # New offsets in each epoch would soon show every sample with its label.
            self._fixed = on_grid(stretches, length, length)
        if data.imbalance:
            parts, windows = catalog.parts_by_class or [], self.distinct()
            majority = parts.index(set()) if set() in parts else 0
            chance = self.generator("imbalance", 0)
            kept = impose_imbalance(self._labels(windows), majority, data.imbalance, chance)
            self._fixed = self._unlabelled = windows.take(kept)
        if few_labels:
            self._fixed = self.with_labels_left(self.distinct())

    def distinct(self, chance: np.random.Generator | None = None) -> Windows:
        """The labelled windows of an epoch, by default the first, before any is repeated."""
        if self._fixed:
            return self._fixed
        chance = chance or self.generator("positions", 0)
        return self._drawn(self._by_class, self.settings.data.windows_per_class, chance)

    def shuffled(self, epoch: int, feed: Feed) -> Windows:
        chance, method = self.generator("positions", epoch), self.settings.data.rebalance
        if feed == "whole":
            return on_grid(self.stretches, self.settings.model.window, self.settings.model.window)
        if feed == "unlabelled":
            windows = self._unlabelled or self._drawn([self.stretches], self._usual_size, chance)
        else:
            windows = self.distinct(chance)
            if method:
                windows = windows.take(rebalance(self._labels(windows), method, chance))
        count = len(windows.row)
        # A small fixed set is gone through several times, or an epoch would be a single step.
        passes = max(self._usual_size // count, 1) if self._scarce and feed != "once" else 1
        return windows.take(np.concatenate([chance.permutation(count) for _ in range(passes)]))

    def with_labels_left(self, windows: Windows) -> Windows:
        share, chance = self.settings.data.label_fraction, self.generator("labels", 0)
        return windows.take(keep_share(self._labels(windows), share, chance))

    def generator(self, purpose: str, epoch: int) -> np.random.Generator:
        return np.random.default_rng(seed_from(purpose, self.settings.seed, epoch))

    def _labels(self, windows: Windows) -> np.ndarray:
        return self._class_index[windows.row]

    def _drawn(self, groups: list[pl.DataFrame], each: int, chance: np.random.Generator) -> Windows:
        return at_random_offsets(groups, self.settings.model.window, each, chance)
