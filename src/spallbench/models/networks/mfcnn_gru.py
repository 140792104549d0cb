"""MFCNN-GRU (Zhang et al. 2025, China Mechanical Engineering 36(12):2978)."""

from itertools import pairwise

import torch
from torch import nn

from spallbench.models.networks.fusion_block import RECURRENCES, BlockDesign, FusionBlock
from spallbench.models.networks.layout import square_side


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
        blocks: int = 3,
        width: int = 16,
        dropout: float = 0.2,
        scan: str = "rows",
        fusion_weight: float = 0.5,
        learn_fusion: bool = False,
        convolution: bool = True,
        recurrence: str = "gru",
        batch_norm: bool = True,
        pooling: str = "average",
    ) -> None:
        """`width` is the first block's; each later block doubles it."""
        super().__init__()
        for holds, rule in (
            (1 <= blocks <= 6 and width > 0, "blocks must be from 1 to 6, and width above 0"),
            (scan in ("rows", "all"), "scan must be rows or all"),
            (0 < fusion_weight < 1, "fusion_weight must lie between 0 and 1, exclusive"),
            (recurrence in (*RECURRENCES, "none"), "recurrence must be gru, lstm or none"),
            (
                convolution or recurrence != "none",
                "a block needs its convolution or its recurrence",
            ),
            (pooling in ("average", "flatten"), "pooling must be average or flatten"),
        ):
            if not holds:
                raise ValueError(rule)
        self.side, self.flatten = square_side(window), pooling == "flatten"
        widths = [width << block for block in range(blocks)]
        design = BlockDesign(
            convolution,
            recurrence,
            scan == "rows",
            fusion_weight,
            learn_fusion,
            batch_norm,
            dropout,
        )
        self.blocks = nn.Sequential(
            *(
                FusionBlock(inputs, outputs, design)
                for inputs, outputs in pairwise([in_channels, *widths])
            )
        )
        self.head = nn.Linear(widths[-1] * (window if self.flatten else 1), n_classes)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        if torch.is_autocast_enabled(windows.device.type):
            windows = windows.to(torch.get_autocast_dtype(windows.device.type))
        folded = windows.unflatten(2, (self.side, self.side)).permute(3, 1, 2, 0).contiguous()
        maps = self.blocks(folded)
        if self.flatten:
            return self.head(maps.flatten(0, 2).T)
        # Summed while flat, so that the gradient comes back in the blocks' own layout.
        summed = maps.flatten(1).sum(dim=0).view(maps.shape[1:])
        return self.head(summed.mean(dim=1).T / self.side)
