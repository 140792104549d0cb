"""Keeping dead stretches out of every protocol.

A protocol sees each recording with its dead stretches closed up. Its spans are then put back.
"""

from dataclasses import replace

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.datasets.task import without_classes
from spallbench.dsp.resampling import FILTER_REACH
from spallbench.errors import InputError, listed
from spallbench.splits.spans import in_samples

Pieces = list[tuple[int, int]]


class LiveCatalog:
    """A catalog without its dead stretches, for a protocol to split.

    `catalog` has only the live pieces that hold a window of `window` samples.
    """

    def __init__(self, whole: Catalog, window: int = 1) -> None:
        self._window, self.catalog = window, whole
        lengths = dict(whole.recordings.select("recording", "length").iter_rows())
        self._pieces = {
            name: _live_pieces(dead, lengths[name], window) for name, dead in whole.dead.items()
        }
        self.dead_recordings = [name for name, pieces in self._pieces.items() if not pieces]
        if self._pieces:
            live = {name: sum(b - a for a, b in pieces) for name, pieces in self._pieces.items()}
            length = pl.col("recording").replace_strict(live, default=pl.col("length"))
            signals = whole.signals.with_columns(length=length).filter(pl.col("length") > 0)
            self.catalog = replace(whole, signals=signals, dead={})

    def require_every_class(self, classes: list[str]) -> None:
        if dead := [name for name in classes if name not in self.catalog.signals["label"]]:
            raise InputError(
                f"Every recording of the class {listed(dead)} is dead, as from an unplugged "
                f"sensor, and a model would learn that. Record it again. "
                f"{without_classes(classes, dead)}"
            )

    def put_back(self, spans: pl.DataFrame) -> pl.DataFrame:
        """Spans of `catalog` as spans of the whole recordings, cut at the dead stretches."""
        if not self._pieces:
            return spans
        rows = []
        for name, pieces in self._pieces.items():
            closed_up = 0
            for start, stop in pieces:
                rows.append((name, closed_up, closed_up + stop - start, start - closed_up))
                closed_up += stop - start
        schema = {"recording": pl.String} | dict.fromkeys(("since", "until", "shift"), pl.Int64)
        pieces_table = pl.DataFrame(rows, schema, orient="row")
        shift = pl.col("shift").fill_null(0)
        first, end = pl.max_horizontal("first", "since"), pl.min_horizontal("end", "until")
        return (
            in_samples(spans, self.catalog)
            .join(pieces_table, on="recording", how="left", maintain_order="left_right")
            .filter(pl.col("shift").is_null() | (end - first >= self._window))
            .with_columns(start=(first + shift) / pl.col("fs"), stop=(end + shift) / pl.col("fs"))
            .select(spans.columns)
        )


def _live_pieces(dead: list[list[int]], length: int, shortest: int) -> Pieces:
    """The filters spread a dead stretch's edges, so a margin goes with it."""
    pieces, first = [], 0
    for start, stop in sorted(dead):
        pieces.append((first, start - FILTER_REACH))
        first = max(first, stop + FILTER_REACH)
    return [(a, b) for a, b in (*pieces, (first, length)) if b - a >= shortest]
