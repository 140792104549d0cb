"""Does the model recognise another stretch of the recordings that it trained on?"""

from itertools import pairwise

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.splits.spans import Splitter, WindowSpec, as_spans
from spallbench.splits.validation import GAP, too_short, validate_on_the_end, with_room


class TimeSplit(Splitter):
    """Tests on the end of each recording; with folds, on each of its equal blocks in turn.

    Files that are too short for that are split between each other, in their order.
    """

    def split(self, catalog: Catalog, window: WindowSpec, seed: int) -> pl.DataFrame:
        edges = (
            [n / self.folds for n in range(self.folds + 1)] if self.folds else [self.train_ratio, 1]
        )
        blocks = list(pairwise(edges))
        cuts = [self._fold(catalog.recordings, window, *block) for block in blocks]
        # Those that are too short in any fold, so that each file is tested in exactly one.
        short = too_short(pl.concat(cuts), window)
        return pl.concat(
            as_spans(with_room(cut, short, window, self.val_ratio, block, len(blocks)), fold)
            for fold, (cut, block) in enumerate(zip(cuts, blocks, strict=True))
        )

    def _fold(
        self, recordings: pl.DataFrame, window: WindowSpec, since: float, until: float
    ) -> pl.DataFrame:
        first, end = ((pl.col("length") * edge).round().cast(pl.Int64) for edge in (since, until))
        test = recordings.with_columns(first=first, end=end, role=pl.lit("test"))
        before = recordings.with_columns(first=pl.lit(0, pl.Int64), end=(first - GAP).clip(0))
        after = recordings.with_columns(first=(end + GAP).clip(0, "length"), end="length")
        return pl.concat(
            [validate_on_the_end(pl.concat([before, after]), self.val_ratio, window), test]
        )
