"""Which arrays were cut from the stretches that a model was fitted on."""

import numpy as np
import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.splits.spans import in_samples

_DOUBLINGS = 5
_EDGE = 2**_DOUBLINGS  # samples that identify a place
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def rows_cut_from(rows: Catalog, source: Catalog, spans: pl.DataFrame) -> list[str]:
    """The recordings of `rows` that begin or end with samples from these spans of `source`."""
    table = rows.recordings.filter(pl.col("length") >= _EDGE)
    starts, lengths = table["offset"].to_numpy(), table["length"].to_numpy()
    places = np.stack([starts, starts + lengths - _EDGE], axis=1)
    edges = rows.samples[0][places[..., None] + np.arange(_EDGE)]
    keys, found = _keys(edges)[..., 0], np.zeros(places.shape, bool)
    offsets = source.recordings["offset"]
    for index, first, end in in_samples(spans, source).select("index", "first", "end").rows():
        stretch = source.samples[0, offsets[index] + first : offsets[index] + end]
        if len(stretch) >= _EDGE:
            known = np.sort(_keys(stretch))
            found |= known[np.searchsorted(known, keys) % len(known)] == keys
    return table.filter((found & (np.ptp(edges, axis=-1) > 0)).any(axis=1))["recording"].to_list()


def _keys(samples: np.ndarray) -> np.ndarray:
    """A hash of each run of `_EDGE` samples along the last axis."""
    keys = np.asarray(samples, np.float32).view(np.uint32).astype(np.uint64)
    for step in 2 ** np.arange(_DOUBLINGS):
        mixed = keys * _MIXER
        keys = (mixed ^ (mixed >> np.uint64(29)))[..., :-step] + keys[..., step:]
    return keys
