"""Pruning, fine-tuning and rounding a network, in that order."""

from copy import deepcopy
from itertools import islice

import onnx
from torch import nn

from spallbench.deploy.exporting.graphs import classifier_graph, with_half_weights, with_int8
from spallbench.deploy.exporting.options import Compression
from spallbench.modules.pruning import PrunedClassifier, prune
from spallbench.runs.hardware import Hardware
from spallbench.runs.training import train
from spallbench.windows.datamodule import WindowDataModule

_RANGE_WINDOWS = 512  # of training, from which int8 takes its ranges
_FINE_TUNING_RATE = 0.1  # of the run's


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
        graph = classifier_graph(network, windows.examples().signal, options.fuse)
    if options.precision == "int8":
        batches = windows.train_dataloader()
        some = islice(batches, -(-_RANGE_WINDOWS // batches.size))
        return with_int8(graph, (batch.signal.numpy() for batch in some))
    return with_half_weights(graph) if options.precision == "fp16" else graph


def _fine_tune(
    network: nn.Module, epochs: int, windows: WindowDataModule, hardware: Hardware
) -> None:
    recipe = windows.settings.trainer
    changes = {"max_epochs": epochs, "learning_rate": _FINE_TUNING_RATE * recipe.learning_rate}
    module = PrunedClassifier(network, recipe.model_copy(update=changes), windows.epoch_counts())
    train(module, windows, hardware, lambda row: None)
