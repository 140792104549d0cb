"""Prints the seconds that a bare PyTorch loop takes for the training steps of each given run.

The batches are cut beforehand, and there is no validation. Each network is made of the library's
own layers, and runs on the run's device, in float32 or under bf16 autocast, whichever is faster.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from plain_networks import NETWORKS
from torch import nn
from torch.nn import functional

from spallbench.datamodule.batches import Batch
from spallbench.datamodule.epochs import SamplingMode
from spallbench.models.autoencoders.autoencoder import _Encoding
from spallbench.models.fast import fast_paths
from spallbench.models.networks.image_layers import WindowImage
from spallbench.runs.hardware import has_bf16
from spallbench.runs.job import fold_jobs
from spallbench.runs.preparation import prepare
from spallbench.settings import parse_settings
from spallbench.store.folder import read_run
from spallbench.tasks.classification.autoencoding import AutoencoderClassifier
from spallbench.tasks.detection.module import DetectionModule, signals_of
from spallbench.training.module import BearingModule


class Stage(NamedTuple):
    """A part of a fit: what is trained, by which loss, on which windows, and for how long."""

    parameters: Iterable[nn.Parameter]
    loss: Callable[[Batch], torch.Tensor]
    mode: SamplingMode
    epochs: int


def with_library_layers() -> None:
    """Undoes spallbench's shortcuts in this process."""
    fast_paths(False)
    WindowImage.forward = lambda self, x: x.unflatten(2, (self.rows, -1))
    _Encoding.inputs = lambda self, x: torch.fft.rfft(x, norm="ortho")[..., 1:].abs()


def stages_of(module: BearingModule, epochs: int) -> Iterator[Stage]:
    network = module.network

    def reconstruction(trained: range, batch: Batch) -> torch.Tensor:
        inputs = network.model.inputs(network.scaling(batch.signal))
        return network.model.stack.losses(inputs, trained).objective

    def detection(batch: Batch) -> torch.Tensor:
        crop = batch.with_signal(batch.signal[..., : network.crop])
        return network.losses(network(signals_of(crop)))["loss"]

    def classification(batch: Batch) -> torch.Tensor:
        return functional.cross_entropy(network(batch.signal), batch.label)

    if isinstance(module, AutoencoderClassifier) and module.pretrain_epochs:
        layers = module.autoencoder.stack.layers
        every = range(len(layers))
        for trained in [range(k, k + 1) for k in every] if module.layerwise else [every]:
            parameters = [p for index in trained for p in layers[index].parameters()]
            loss = partial(reconstruction, trained)
            yield Stage(parameters, loss, "unlabelled", module.pretrain_epochs)
    if isinstance(module, DetectionModule):
        yield Stage(network.parameters(), detection, "unlabelled", epochs)
    else:
        yield Stage(network.parameters(), classification, "labelled", epochs)


def loop_for(stage: Stage, device: str) -> Callable[[list[Batch], bool], float]:
    optimizer = torch.optim.Adam(stage.parameters)

    def loop(batches: list[Batch], bf16: bool) -> float:
        started = time.perf_counter()
        for batch in batches:
            with torch.autocast(device, torch.bfloat16, enabled=bf16):
                loss = stage.loss(batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        loss.item()  # waits for a GPU
        return time.perf_counter() - started

    return loop


def seconds_for(folder: Path) -> float:
    run = read_run(folder)
    prepared, device = prepare(parse_settings(run.config)), run.result["device"]
    job, settings, seconds = fold_jobs(prepared)[0], prepared.settings, 0.0
    module = job.unfitted.to(memory_format=torch.contiguous_format)
    if settings.model.name in NETWORKS:
        count = module.parameter_count()
        module.network = NETWORKS[settings.model.name](len(job.data.classes))
        assert module.parameter_count() == count
    for stage in stages_of(module.to(device).train(), settings.trainer.max_epochs):
        loop = loop_for(stage, device)
        batches = [batch.to(device) for batch in job.data.train_dataloader(stage.mode)]
        few = batches[: 1 if device == "cpu" else 10]
        trials = {on: min(loop(few, on) for _ in range(3)) for on in {False, has_bf16(device)}}
        seconds += loop(batches * stage.epochs, min(trials, key=trials.get))
    return seconds


if __name__ == "__main__":
    with_library_layers()
    print(*(seconds_for(Path(folder)) for folder in sys.argv[1:]))
