"""Pruning, fine-tuning and rounding a network, in that order."""

from copy import deepcopy

import onnx
import torch
from torch import nn

from spallbench.deploy.exporting.graphs import classifier_graph, with_half_weights, with_int8
from spallbench.deploy.exporting.options import Compression
from spallbench.modules.batch_norm import remeasure_batch_norm
from spallbench.modules.pruning import PrunedClassifier, prune
from spallbench.runs.hardware import Hardware
from spallbench.runs.training import train
from spallbench.windows.datamodule import WindowDataModule

_SAMPLE_WINDOWS = 512
_FINE_TUNING_RATE = 0.3  # of the run's


def compressed(
    network: nn.Module,
    plain: onnx.ModelProto,
    options: Compression,
    windows: WindowDataModule,
    hardware: Hardware,
) -> onnx.ModelProto:
    """`plain` is the graph of `network` with the default options."""
    graph = deepcopy(plain)
    if options.prune or not options.fuse:
        network = deepcopy(network)
        prune(network, options.prune)
        if options.fine_tune:
            _fine_tune(network, options.fine_tune, windows, hardware)
        elif options.prune:  # smaller sums no longer fit BatchNorm's statistics
            remeasure_batch_norm(network, _some_training_windows(windows))
        graph = classifier_graph(network, windows.examples().signal, options.fuse)
    if options.precision == "int8":
        return with_int8(graph, (batch.numpy() for batch in _some_training_windows(windows)))
    return with_half_weights(graph) if options.precision == "fp16" else graph


def _some_training_windows(windows: WindowDataModule) -> list[torch.Tensor]:
    return [batch.signal for batch in windows.training_sample(_SAMPLE_WINDOWS)]


def _fine_tune(
    network: nn.Module, epochs: int, windows: WindowDataModule, hardware: Hardware
) -> None:
    recipe = windows.settings.trainer
    changes = {"max_epochs": epochs, "learning_rate": _FINE_TUNING_RATE * recipe.learning_rate}
    module = PrunedClassifier(network, recipe.model_copy(update=changes), windows.epoch_counts())
    train(module, windows, hardware, lambda row: None)
