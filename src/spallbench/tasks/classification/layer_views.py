"""`layers.parquet`: how a classifier's layers arrange some of the test windows."""

import logging
from collections.abc import Callable

import numpy as np
import polars as pl
import torch
from torch.nn import functional

from spallbench.datamodule.windows import WindowDataModule
from spallbench.tasks.classification.embedding import tsne
from spallbench.tasks.classification.module import ClassificationModule

log = logging.getLogger(__name__)

_WINDOWS, _FEATURES, _CHANNELS = 200, 4096, 32
_BATCH = 67  # unlike the other sizes of a feature map, so that it marks the batch's axis


def layer_views(
    module: ClassificationModule, windows: WindowDataModule, scores: np.ndarray, bf16: bool
) -> pl.DataFrame:
    """A row for each layer: the t-SNE of the windows, and the covariance of its first channels."""
    labels = windows.labels(windows.test)
    shown = _spread_over_classes(labels)
    try:
        layers = _pooled_layers(module.hidden_layers, windows, shown, bf16)
    except Exception as error:  # a user's network may refuse hooks, or route windows apart
        log.warning("The report will show no hidden layers of this model: %r", error)
        layers = _pooled_layers(lambda _: {}, windows, shown, bf16)
    logits = torch.from_numpy(scores[shown]).clamp_min(1e-12).log()
    layers["scores"] = _pooled(logits - logits.mean(dim=1, keepdim=True))
    perplexity = min(20, max(len(shown) / 4, 1))
    points = tsne([layer.flatten(1) for layer in layers.values()], perplexity).nan_to_num()
    return pl.DataFrame(
        {
            "layer": list(layers),
            "class_index": [labels[shown].tolist()] * len(layers),
            "x": pl.Series(points[..., 0].numpy()).arr.to_list(),
            "y": pl.Series(points[..., 1].numpy()).arr.to_list(),
            "covariance": pl.Series(map(_covariance, layers.values()), dtype=pl.List(pl.Float32)),
        }
    )


def _pooled_layers(
    hidden_layers: Callable[[torch.Tensor], dict[str, torch.Tensor]],
    windows: WindowDataModule,
    shown: np.ndarray,
    bf16: bool,
) -> dict[str, torch.Tensor]:
    batches = []
    for numbers in np.resize(shown, (-(-len(shown) // _BATCH), _BATCH)):
        signal = windows.batch_of("test", numbers).signal
        with torch.autocast("cpu", enabled=bf16):
            hidden = hidden_layers(signal)
        batches.append(
            {name: _pooled(output) for name, output in {"input": signal, **hidden}.items()}
        )
    names = [name for name in batches[0] if all(name in batch for batch in batches)]
    return {name: torch.cat([batch[name] for batch in batches])[: len(shown)] for name in names}


def _spread_over_classes(labels: np.ndarray) -> np.ndarray:
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    each = max(_WINDOWS // len(members), 1)
    picks = [rows[np.unique(np.linspace(0, len(rows) - 1, each).astype(int))] for rows in members]
    return np.concatenate(picks)


def _pooled(output: torch.Tensor) -> torch.Tensor:
    """(windows, channels, positions), with neighbouring positions averaged if there are many."""
    maps = output.reshape(*output.shape[:2], -1).float().nan_to_num(0, 0, 0)
    positions = min(maps.shape[2], max(_FEATURES // maps.shape[1], 1))
    return functional.avg_pool1d(maps, maps.shape[2] // positions)


def _covariance(maps: torch.Tensor) -> list[float]:
    return maps[:, :_CHANNELS].transpose(0, 1).flatten(1).cov(correction=0).flatten().tolist()
