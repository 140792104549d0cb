"""Pruning, fine-tuning and rounding a network, in that order."""

from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import torch
from torch import nn

from spallbench.datamodule.windows import WindowDataModule
from spallbench.deploy.exporting.graphs import classifier_graph, with_half_weights, with_int8
from spallbench.deploy.exporting.options import Compression
from spallbench.runs.hardware import Hardware
from spallbench.runs.training import train
from spallbench.settings import Settings, TrainerSettings
from spallbench.tasks.classification.classifier import Classifier
from spallbench.tasks.recipe import recipe_of
from spallbench.training.batch_norm import remeasure_batch_norm
from spallbench.training.pruning import KeepPruned, prune

_SAMPLE_WINDOWS = 512
_FINE_TUNING_RATE = 0.3  # of the run's


def compressed(
    network: nn.Module,
    plain: onnx.ModelProto,
    options: Compression,
    windows: WindowDataModule,
    settings: Settings,
) -> onnx.ModelProto:
    """The network's ONNX graph, pruned and in the precision that `options` ask for.

    `plain` is the graph of `network` with the default options.
    """
    graph = deepcopy(plain)
    if options.prune or not options.fuse:
        network = deepcopy(network)
        prune(network, options.prune)
        if options.fine_tune:
            _fine_tune(network, options.fine_tune, windows, settings)
        elif options.prune:  # smaller sums no longer fit BatchNorm's statistics
            remeasure_batch_norm(network, _some_training_windows(windows))
        graph = classifier_graph(network, windows.examples().signal, options.fuse)
    if options.precision == "int8":
        return with_int8(graph, (batch.numpy() for batch in _some_training_windows(windows)))
    return with_half_weights(graph) if options.precision == "fp16" else graph


def _some_training_windows(windows: WindowDataModule) -> list[torch.Tensor]:
    return [batch.signal for batch in windows.training_sample(_SAMPLE_WINDOWS)]


def _fine_tune(
    network: nn.Module, epochs: int, windows: WindowDataModule, settings: Settings
) -> None:
    """With the labels alone, and with the default optimiser and schedule."""
    rate = _FINE_TUNING_RATE * settings.trainer.learning_rate
    declared = settings.trainer.model_dump(include=set(TrainerSettings.model_fields))
    trainer = TrainerSettings.model_validate(
        declared | {"max_epochs": epochs, "learning_rate": rate}
    )
    unset = dict.fromkeys(("optimizer", "scheduler", "callbacks"))
    settings = settings.model_copy(update={"trainer": trainer, **unset})
    options: dict[str, Any] = recipe_of(settings) | {"balance_classes": trainer.class_weights}
    module = Classifier(network, windows.summary(), scaling="none", **options)
    with TemporaryDirectory() as folder:
        hardware = Hardware("cpu", "32-true")
        train(module, windows, settings, hardware, Path(folder), callbacks=[KeepPruned()])
