"""MFCNN-GRU's block, on feature maps of (columns, channels, rows, batch)."""

from typing import NamedTuple

import torch
from torch import nn

from spallbench.models.fast.column_conv import SWAP_IMAGE_AXES, convolve_and_add
from spallbench.models.fast.dropout import FastDropout
from spallbench.models.fast.gru import FastGru
from spallbench.models.fast.switch import can_bypass, on_fast_path
from spallbench.models.fast.tensors import contiguous_off_cpu


class _Lstm(nn.Module):
    """An `nn.LSTM` with `FastGru`'s order of axes."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, hidden)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.lstm(inputs.mT.contiguous())[0].to(inputs.dtype).mT.contiguous()


RECURRENCES = {"gru": FastGru, "lstm": _Lstm}


class BlockDesign(NamedTuple):
    """The settings of `MfcnnGru` that all its blocks share."""

    convolution: bool
    recurrence: str
    by_row: bool
    weight: float
    learn_weight: bool
    batch_norm: bool
    dropout: float


class FusionBlock(nn.Module):
    """MFCNN-GRU's block: Dropout(BatchNorm(w * ReLU(Conv3x3(x)) + (1 - w) * GRU(x))).

    A lone branch has weight 1. Hooks on `conv` see images of (batch, channels, rows, columns).

    Parameters
    ----------
    inputs, outputs
        The channels of the input and of the output.
    design
        The parts of the block, and their settings.
    """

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
            return self._convolve(maps)
        temporal = self._scan(self.recurrence, maps)
        if not self.conv:
            return temporal
        if self.weight_logit is None:
            return self._convolve(maps, self.design.weight, temporal, 1 - self.design.weight)
        learnt = self.weight_logit.sigmoid()
        return self._convolve(maps, learnt, (1 - learnt) * temporal)

    def _convolve(
        self,
        maps: torch.Tensor,
        weight: float | torch.Tensor = 1,
        other: torch.Tensor | None = None,
        share: float = 1,
    ) -> torch.Tensor:
        """weight * ReLU(conv(maps)) + share * other."""
        assert self.conv
        plain = can_bypass(self.conv, nn.Conv2d) and self.conv.bias is None
        if plain and on_fast_path(maps):
            # A positive weight passes through the ReLU, so it can scale the kernel, not the maps.
            return convolve_and_add(maps, weight * self.conv.weight, other, share)
        image = contiguous_off_cpu(maps.permute(SWAP_IMAGE_AXES))
        convolved = self.conv(image).relu().permute(SWAP_IMAGE_AXES)
        return convolved if other is None else torch.add(weight * convolved, other, alpha=share)

    def _scan(self, recurrence: nn.Module, maps: torch.Tensor) -> torch.Tensor:
        columns, _, rows, batch = maps.shape
        if self.design.by_row:
            return recurrence(maps.flatten(2)).unflatten(2, (rows, batch))
        states = recurrence(maps.permute(2, 0, 1, 3).flatten(0, 1))
        return states.unflatten(0, (rows, columns)).permute(1, 2, 0, 3).contiguous()
