"""The networks for which spallbench has layers of its own, in PyTorch's layers alone."""

from itertools import pairwise

import torch
from torch import nn


class FusionBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.gru = nn.GRU(inputs, outputs, batch_first=True)
        self.tail = nn.Sequential(nn.BatchNorm2d(outputs), nn.Dropout(0.2))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        states, _ = self.gru(image.permute(0, 2, 3, 1).flatten(0, 1))
        temporal = states.unflatten(0, (len(image), -1)).permute(0, 3, 1, 2)
        return self.tail(0.5 * self.conv(image).relu() + 0.5 * temporal)


class MeanLstm(nn.LSTM):
    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return super().forward(maps.permute(2, 0, 1))[0].mean(dim=0)


def stage(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, pad: int = 1) -> nn.Module:
    conv = nn.Conv1d(inputs, outputs, kernel, stride, pad)
    return nn.Sequential(conv, nn.BatchNorm1d(outputs), nn.ReLU(), nn.MaxPool1d(2))


def mfcnn_gru(classes: int) -> nn.Module:
    blocks = [FusionBlock(*widths) for widths in pairwise([1, 16, 32, 64])]
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, classes)
    return nn.Sequential(nn.Unflatten(2, (32, 32)), *blocks, *head)


def cnn1d(classes: int) -> nn.Module:
    stages = [stage(*widths) for widths in pairwise([1, 64, 128, 256])]
    head = nn.Linear(256 * 108, 128), nn.ReLU(), nn.Dropout(0.5), nn.Linear(128, classes)
    return nn.Sequential(*stages, nn.Flatten(), *head)


def wdcnn(classes: int) -> nn.Module:
    stages = [stage(*widths) for widths in pairwise([16, 32, 64, 64])]
    head = nn.Linear(192, 100), nn.BatchNorm1d(100), nn.ReLU(), nn.Linear(100, classes)
    first, last = stage(1, 16, 64, 16, 24), stage(64, 64, pad=0)
    return nn.Sequential(first, *stages, last, nn.Flatten(), *head)


def cnn_lstm(classes: int) -> nn.Module:
    stages = [stage(*widths, 9, pad=4) for widths in pairwise([1, 16, 32, 64])]
    return nn.Sequential(*stages, MeanLstm(64, 64), nn.Dropout(0.2), nn.Linear(64, classes))


NETWORKS = {build.__name__: build for build in (mfcnn_gru, cnn1d, wdcnn, cnn_lstm)}
