"""The signals of one task: a table of facts, and their samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from spallbench.digests import digest

SIGNAL_SCHEMA = pl.Schema(
    {
        "dataset": pl.String(),
        "rig": pl.String(),
        "bearing": pl.String(),
        "recording": pl.String(),
        "condition": pl.String(),
        "label": pl.String(),
        "channel": pl.String(),
        "fs": pl.Float64(),
        "length": pl.Int64(),
        "offset": pl.Int64(),
        # Of the bearing at the sensor. Those of the damaged bearing would give the label away.
        "shaft_hz": pl.Float64(),
        "bpfi": pl.Float64(),
        "bpfo": pl.Float64(),
        "bsf": pl.Float64(),
        "ftf": pl.Float64(),
        "faults": pl.List(pl.String),
        "severity": pl.Float64(),
        "digest": pl.String(),
    }
)


@dataclass(frozen=True)
class Catalog:
    """`signals` has a row per recording and channel, ordered by recording, then by channel.

    `samples` is (channels, all recordings end to end); a recording starts at its `offset`.
    """

    signals: pl.DataFrame
    samples: np.ndarray
    classes: list[str]
    missing: list[str]  # documented recordings of the task that this copy lacks

    @cached_property
    def recordings(self) -> pl.DataFrame:
        """A row per recording, with its row number as `index` and its first channel's digest."""
        columns = "recording", "bearing", "condition", "label", "fs", "length", "offset", "digest"
        first_channels = self.signals.unique("recording", keep="first", maintain_order=True)
        class_index = pl.col("label").replace_strict(self.classes, range(len(self.classes)))
        return first_channels.select(*columns, class_index=class_index).with_row_index()

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any sample, label or fact, but not with a file's name or place."""
        return digest([self.classes, self.signals.drop("dataset").rows()])[:16]
