"""Prints the seconds that a bare PyTorch loop takes for the training steps of each given run.

The batches are cut beforehand, and there is no validation. Each network is made of the library's
own layers, and runs on the run's device, in float32 or under bf16 autocast, whichever is faster.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from plain_networks import NETWORKS
from torch import nn
from torch.nn import functional

from spallbench.datamodule.batches import Batch
from spallbench.models.autoencoders.autoencoder import Autoencoder
from spallbench.models.fast.strided_conv import SideBySide, Upsampling
from spallbench.models.fast.trimmed_conv import TrimmedConv
from spallbench.models.networks.image_layers import WindowImage
from spallbench.modules.family import Phase
from spallbench.runs.families import build_module
from spallbench.runs.hardware import has_bf16
from spallbench.runs.job import fold_jobs
from spallbench.runs.preparation import prepare
from spallbench.settings import parse_settings
from spallbench.store.folder import read_run
from spallbench.tasks.classification.pretraining import Pretraining
from spallbench.tasks.detection.module import Detection, Measuring, signals_of


def with_library_layers() -> None:
    """Undoes spallbench's shortcuts in this process."""
    TrimmedConv.forward = nn.Conv2d.forward
    Upsampling.forward = nn.ConvTranspose1d.forward
    SideBySide.forward = lambda self, x: torch.cat([branch(x) for branch in self], dim=1)
    WindowImage.forward = lambda self, x: x.unflatten(2, (self.rows, -1))
    Autoencoder.inputs = lambda self, x: torch.fft.rfft(x, norm="ortho")[..., 1:].abs()


def loss_of(phase: Phase, batch: Batch) -> torch.Tensor:
    if isinstance(phase, Pretraining):
        return phase.stack.losses(phase.inputs(batch.signal), phase.trained).objective
    if isinstance(phase, Detection):
        crop = batch._replace(signal=batch.signal[..., : phase.network.crop])
        return phase.network.losses(phase.network(signals_of(crop)))["loss"]
    return functional.cross_entropy(phase.network(batch.signal), batch.label)


def loop_for(phase: Phase, device: str) -> Callable[[list[Batch], bool], float]:
    optimizer = torch.optim.Adam(phase.train().parameters())

    def loop(batches: list[Batch], bf16: bool) -> float:
        started = time.perf_counter()
        for batch in batches:
            with torch.autocast(device, torch.bfloat16, enabled=bf16):
                loss = loss_of(phase, batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        loss.item()  # waits for a GPU
        return time.perf_counter() - started

    return loop


def seconds_for(folder: Path) -> float:
    run = read_run(folder)
    prepared, device = prepare(parse_settings(run.config)), run.result["device"]
    windows, name = fold_jobs(prepared)[0].windows, prepared.settings.model.name
    module, seconds = build_module(prepared.settings, windows), 0.0
    module.to(memory_format=torch.contiguous_format)
    if name in NETWORKS:
        count = module.parameter_count()
        module.network = NETWORKS[name](len(windows.catalog.classes))
        assert module.parameter_count() == count
    for phase in module.to(device).phases():
        if not isinstance(phase, Measuring):
            windows.feed = phase.feed
            loop, loader = loop_for(phase, device), windows.train_dataloader()
            batches = [batch for together in loader for batch in together.split(loader.size)]
            batches = [Batch(*(p if p is None else p.to(device) for p in own)) for own in batches]
            few = batches[: 1 if device == "cpu" else 10]
            trials = {on: min(loop(few, on) for _ in range(3)) for on in {False, has_bf16(device)}}
            seconds += loop(batches * phase.epochs, min(trials, key=trials.get))
    return seconds


if __name__ == "__main__":
    with_library_layers()
    print(*(seconds_for(Path(folder)) for folder in sys.argv[1:]))
