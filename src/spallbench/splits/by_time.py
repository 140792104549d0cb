"""Does the model recognise another stretch of the recordings that it trained on?"""

from itertools import pairwise

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.splits.spans import Splitter, WindowSpec, as_spans
from spallbench.splits.validation import GAP, require_room, validate_on_the_end


class TimeSplit(Splitter):
    """Tests on the end of each recording; with folds, on each of its equal blocks in turn."""

    def split(self, catalog: Catalog, window: WindowSpec, seed: int) -> pl.DataFrame:
        edges = (
            [n / self.folds for n in range(self.folds + 1)] if self.folds else [self.train_ratio, 1]
        )
        return pl.concat(
            as_spans(self._fold(catalog.recordings, window, *block), fold)
            for fold, block in enumerate(pairwise(edges))
        )

    def _fold(
        self, recordings: pl.DataFrame, window: WindowSpec, since: float, until: float
    ) -> pl.DataFrame:
        first, end = ((pl.col("length") * edge).round().cast(pl.Int64) for edge in (since, until))
        test = require_room(
            recordings.with_columns(first=first, end=end, role=pl.lit("test")), window
        )
        before = recordings.with_columns(first=pl.lit(0, pl.Int64), end=(first - GAP).clip(0))
        after = recordings.with_columns(first=(end + GAP).clip(0, "length"), end="length")
        return pl.concat(
            [validate_on_the_end(pl.concat([before, after]), self.val_ratio, window), test]
        )
