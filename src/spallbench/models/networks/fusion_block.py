"""MFCNN-GRU's block, on feature maps of (columns, channels, rows, batch)."""

from typing import NamedTuple

import torch
from torch import nn

from spallbench.models.networks.column_conv import convolve_and_add
from spallbench.models.networks.fast_dropout import FastDropout
from spallbench.models.networks.fast_gru import FastGru


class Lstm(nn.Module):
    """An `nn.LSTM` in `FastGru`'s layout."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, hidden)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.lstm(inputs.mT.contiguous())[0].to(inputs.dtype).mT.contiguous()


RECURRENCES = {"gru": FastGru, "lstm": Lstm}


class BlockDesign(NamedTuple):
    convolution: bool
    recurrence: str
    by_row: bool
    weight: float
    learn_weight: bool
    batch_norm: bool
    dropout: float


class FusionBlock(nn.Module):
    """Dropout(BatchNorm(w * ReLU(Conv3x3(x)) + (1 - w) * GRU(x))). A lone branch has weight 1."""

    def __init__(self, inputs: int, outputs: int, design: BlockDesign) -> None:
        super().__init__()
        self.design, recurrence = design, RECURRENCES.get(design.recurrence)
        self.conv = (
            nn.Conv2d(inputs, outputs, 3, padding=1, bias=False) if design.convolution else None
        )
        self.recurrence = recurrence(inputs, outputs) if recurrence else None
        self.norm = nn.BatchNorm1d(outputs) if design.batch_norm else nn.Identity()
        self.dropout = FastDropout(design.dropout)
        learn = design.learn_weight and self.conv and self.recurrence
        self.weight_logit = nn.Parameter(torch.tensor(design.weight).logit()) if learn else None

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        fused = self._fuse(maps)
        return self.dropout(self.norm(fused.flatten(2)).view(fused.shape))

    def _fuse(self, maps: torch.Tensor) -> torch.Tensor:
        if not self.recurrence:
            assert self.conv
            return convolve_and_add(maps, self.conv.weight)
        temporal = self._scan(self.recurrence, maps)
        if not self.conv:
            return temporal
        # A positive weight passes through the ReLU, so it can scale the kernel and not the maps.
        if self.weight_logit is None:
            weight = self.design.weight
            return convolve_and_add(maps, weight * self.conv.weight, temporal, 1 - weight)
        learnt = self.weight_logit.sigmoid()
        return convolve_and_add(maps, learnt * self.conv.weight, (1 - learnt) * temporal)

    def _scan(self, recurrence: nn.Module, maps: torch.Tensor) -> torch.Tensor:
        columns, _, rows, batch = maps.shape
        if self.design.by_row:
            return recurrence(maps.flatten(2)).unflatten(2, (rows, batch))
        states = recurrence(maps.permute(2, 0, 1, 3).flatten(0, 1))
        return states.unflatten(0, (rows, columns)).permute(1, 2, 0, 3).contiguous()
