"""MFCNN-GRU (Zhang et al. 2025, China Mechanical Engineering 36(12):2978)."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from spallbench.models.networks.fast_dropout import FastDropout
from spallbench.models.networks.fast_gru import FastGru


class MfcnnGru(nn.Module):
    """Folds a window row by row into a square, then fusion blocks, average pooling and a head.

    The paper's parameter counts fit only a GRU that runs beside each convolution, on the block's
    input. It does not state the scan, the ReLU or the fusion weight. By default the GRU scans each
    row, and the weight is fixed at 0.5, since the paper's table has no parameter for it.

    Feature maps are (columns, channels, rows, batch) throughout, the layout of the GRU's steps:
    converting to and from an image layout would take longer than the GRU itself.
    """

    def __init__(
        self,
        in_channels: int,
        window: int,
        n_classes: int,
        widths: Sequence[int] = (16, 32, 64),
        dropout: float = 0.2,
        scan: str = "rows",
        fusion_weight: float = 0.5,
        learn_fusion: bool = False,
    ) -> None:
        super().__init__()
        self.side = math.isqrt(window)
        if self.side**2 != window:
            raise ValueError(f"the window must be a square number, such as 1024, not {window}")
        if not widths or scan not in ("rows", "all") or not 0 < fusion_weight < 1:
            raise ValueError(
                "widths needs a value, scan must be rows or all, and fusion_weight must lie "
                "between 0 and 1, exclusive"
            )
        self.blocks = nn.Sequential(
            *(
                FusionBlock(inputs, outputs, dropout, scan == "rows", fusion_weight, learn_fusion)
                for inputs, outputs in pairwise([in_channels, *widths])
            )
        )
        self.head = nn.Linear(widths[-1], n_classes)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        if torch.is_autocast_enabled(windows.device.type):
            windows = windows.to(torch.get_autocast_dtype(windows.device.type))
        folded = windows.unflatten(2, (self.side, self.side)).permute(3, 1, 2, 0).contiguous()
        by_row = self.blocks(folded).sum(dim=0)
        # Pooling through a copy hands the blocks a gradient in their own layout.
        pooled = by_row.permute(2, 0, 1).contiguous().mean(dim=2) / self.side
        return self.head(pooled)


class FusionBlock(nn.Module):
    """Dropout(BatchNorm(w * ReLU(Conv3x3(x)) + (1 - w) * GRU(x)))."""

    def __init__(
        self, inputs: int, outputs: int, dropout: float, by_row: bool, weight: float, learn: bool
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.gru = FastGru(inputs, outputs)
        self.norm = nn.BatchNorm1d(outputs)
        self.dropout = FastDropout(dropout)
        self.by_row, self.fixed_weight = by_row, weight
        self.weight_logit = nn.Parameter(torch.tensor(weight).logit()) if learn else None

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        spatial, temporal = self._convolve(maps).relu_(), self._scan(maps)
        if self.weight_logit is None:
            fused = torch.lerp(temporal, spatial, self.fixed_weight)
        else:
            fused = torch.lerp(temporal, spatial, self.weight_logit.sigmoid().to(spatial.dtype))
        return self.dropout(self.norm(fused.flatten(2))).view(fused.shape)

    def _convolve(self, maps: torch.Tensor) -> torch.Tensor:
        """The 3 x 3 convolution: each column's neighbours become channels of a 3 x 1 one."""
        padded = functional.pad(maps, (0, 0, 0, 0, 0, 0, 1, 1))
        stacked = torch.cat([padded[:-2], padded[1:-1], padded[2:]], dim=1)
        kernel = self.conv.weight.permute(0, 3, 1, 2).flatten(1, 2).contiguous().unsqueeze(3)
        return functional.conv2d(stacked, kernel, padding=(1, 0))

    def _scan(self, maps: torch.Tensor) -> torch.Tensor:
        columns, _, rows, batch = maps.shape
        if self.by_row:
            return self.gru(maps.flatten(2)).unflatten(2, (rows, batch))
        states = self.gru(maps.permute(2, 0, 1, 3).flatten(0, 1))
        return states.unflatten(0, (rows, columns)).permute(1, 2, 0, 3).contiguous()
