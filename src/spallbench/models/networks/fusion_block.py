"""MFCNN-GRU's block, on feature maps of (columns, channels, rows, batch)."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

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
        branches = [self._scan(self.recurrence, maps)] if self.recurrence else []
        branches += [_convolve(self.conv, maps).relu_()] if self.conv else []
        fused = branches[0] if len(branches) == 1 else self._fuse(*branches)
        return self.dropout(self.norm(fused.flatten(2))).view(fused.shape)

    def _fuse(self, temporal: torch.Tensor, spatial: torch.Tensor) -> torch.Tensor:
        if self.weight_logit is None:
            return torch.lerp(temporal, spatial, self.design.weight)
        return torch.lerp(temporal, spatial, self.weight_logit.sigmoid().to(spatial.dtype))

    def _scan(self, recurrence: nn.Module, maps: torch.Tensor) -> torch.Tensor:
        columns, _, rows, batch = maps.shape
        if self.design.by_row:
            return recurrence(maps.flatten(2)).unflatten(2, (rows, batch))
        states = recurrence(maps.permute(2, 0, 1, 3).flatten(0, 1))
        return states.unflatten(0, (rows, columns)).permute(1, 2, 0, 3).contiguous()


def _convolve(conv: nn.Conv2d, maps: torch.Tensor) -> torch.Tensor:
    """The 3 x 3 convolution: each column's neighbours become channels of a 3 x 1 one."""
    padded = functional.pad(maps, (0, 0, 0, 0, 0, 0, 1, 1))
    stacked = torch.cat([padded[:-2], padded[1:-1], padded[2:]], dim=1)
    kernel = conv.weight.permute(0, 3, 1, 2).flatten(1, 2).contiguous().unsqueeze(3)
    return functional.conv2d(stacked, kernel, padding=(1, 0))
