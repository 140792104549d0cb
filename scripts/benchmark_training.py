"""Training speed of spallbench's networks beside the same networks in plain PyTorch layers.

Both train in one bare loop on a ready batch. "whole fit" is ours through the data module and
Lightning, validation included. The contenders take turns, so a busy machine slows them alike.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from statistics import median

import torch
from torch import nn

from spallbench.composing import compose_settings
from spallbench.datasets.loading import load_catalog
from spallbench.datasets.readers.synthetic import Synthetic
from spallbench.runs.allocator import keep_freed_memory
from spallbench.runs.families import build_module
from spallbench.runs.hardware import Hardware, choose_hardware
from spallbench.runs.training import train
from spallbench.settings import Settings
from spallbench.splits.by_time import TimeSplit
from spallbench.splits.spans import WindowSpec
from spallbench.windows.datamodule import WindowDataModule

CLASSES = 4


class PlainFusionBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.gru = nn.GRU(inputs, outputs, batch_first=True)
        self.tail = nn.Sequential(nn.BatchNorm2d(outputs), nn.Dropout(0.2))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        states, _ = self.gru(image.permute(0, 2, 3, 1).flatten(0, 1))
        temporal = states.unflatten(0, (len(image), -1)).permute(0, 3, 1, 2)
        return self.tail(0.5 * self.conv(image).relu() + 0.5 * temporal)


def plain_mfcnn_gru() -> nn.Module:
    blocks = [PlainFusionBlock(*widths) for widths in pairwise([1, 16, 32, 64])]
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, CLASSES)
    return nn.Sequential(nn.Unflatten(2, (32, 32)), *blocks, *head)


def plain_cnn1d() -> nn.Module:
    stages = [
        nn.Sequential(nn.Conv1d(a, b, 3, padding=1), nn.BatchNorm1d(b), nn.ReLU(), nn.MaxPool1d(2))
        for a, b in pairwise([1, 64, 128, 256])
    ]
    head = nn.Linear(256 * 108, 128), nn.ReLU(), nn.Dropout(0.5), nn.Linear(128, CLASSES)
    return nn.Sequential(*stages, nn.Flatten(), *head)


PLAIN = {"mfcnn_gru": plain_mfcnn_gru, "cnn1d": plain_cnn1d}


def time_loop(network: nn.Module, settings: Settings, hardware: Hardware, steps: int = 8) -> float:
    network.to(hardware.device)
    optimizer = torch.optim.Adam(network.parameters())
    size = settings.data.batch_size
    windows = torch.randn(size, 1, settings.model.window, device=hardware.device)
    labels = torch.randint(CLASSES, (size,), device=hardware.device)

    def run(count: int) -> float:
        for _ in range(count):
            with torch.autocast(hardware.device, torch.bfloat16, hardware.precision != "32-true"):
                loss = nn.functional.cross_entropy(network(windows), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        loss.item()  # waits for a GPU
        return time.perf_counter()

    started = run(1)
    return steps * size / (run(steps) - started)


def time_plain(settings: Settings, hardware: Hardware) -> float:
    return time_loop(PLAIN[settings.model.name](), settings, hardware)


def time_ours(settings: Settings, hardware: Hardware) -> float:
    return time_loop(build_module(settings, windows_for(settings)).network, settings, hardware)


def time_whole_fit(settings: Settings, hardware: Hardware) -> float:
    windows = windows_for(settings)
    fit = train(build_module(settings, windows), windows, hardware, lambda row: None)
    return windows.counts()["train"].sum() / fit.seconds


def windows_for(settings: Settings) -> WindowDataModule:
    catalog = load_catalog(Synthetic(), settings.data)
    splitter = TimeSplit(settings.split.train_ratio, settings.split.val_ratio)
    spans = splitter.split(catalog, WindowSpec(settings.model.window), settings.seed)
    return WindowDataModule(catalog, spans, settings)


def one_epoch_of(model: str, batch_size: int) -> Settings:
    overrides = [f"model={model}", f"data.batch_size={batch_size}", "data.windows_per_class=640"]
    return compose_settings(
        [*overrides, "trainer.max_epochs=1", "trainer.enable_progress_bar=false"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    keep_freed_memory()  # it holds for the process, so the plain networks gain from it too
    timers = {"plain": time_plain, "spallbench": time_ours, "whole fit": time_whole_fit}
    for model in PLAIN:
        settings = one_epoch_of(model, options.batch_size)
        automatic = choose_hardware(settings.trainer)
        contenders: dict[tuple[str, str], Callable[[], float]] = {
            (name, hardware.precision): partial(timer, settings, hardware)
            for name, timer in timers.items()
            for hardware in (automatic._replace(precision="32-true"), automatic)
        }
        rounds = [{key: run() for key, run in contenders.items()} for _ in range(options.rounds)]
        print(f"{model}, batch {options.batch_size}, {automatic.device}: medians over rounds")
        for key in contenders:
            speed = median(speeds[key] for speeds in rounds)
            ratio = median(
                speeds[key] / max(v for (name, _), v in speeds.items() if name == "plain")
                for speeds in rounds
            )
            print(f"  {' '.join(key):22}{speed:7,.0f} windows/s  {ratio:.2f}x the faster plain one")


if __name__ == "__main__":
    main()
