"""MFCNN-GRU (Zhang et al. 2025, China Mechanical Engineering 36(12):2978)."""

from collections import OrderedDict
from itertools import pairwise

import torch
from torch import nn

from spallbench.models.networks.fusion_block import RECURRENCES, BlockDesign, FusionBlock
from spallbench.models.networks.image_layers import square_side
from spallbench.models.networks.network import Network


class MfcnnGru(Network):
    """MFCNN-GRU: a window folded row by row into a square, fusion blocks, and average pooling.

    The paper's parameter counts fit only a GRU that runs beside each convolution, on the block's
    input. It does not state the scan, the ReLU or the fusion weight.

    The blocks are `features.blocks`. Their maps are (columns, channels, rows, batch), the order of
    the GRU's steps: converting to and from images would take longer than the GRU itself.

    Parameters
    ----------
    in_channels, window, n_classes
        The shape of a window, and the number of logits.
    blocks, width
        The number of blocks, and the channels of the first. Each later block doubles them.
    dropout
        The dropout rate at the end of each block.
    scan
        `rows` runs the recurrence along each row; `all` runs it once over the whole window.
    fusion_weight, learn_fusion
        The convolution's share of a block's output, and whether each block learns its own. It is
        fixed by default, since the paper's table has no parameter for it.
    convolution, recurrence, batch_norm
        The parts of a block, for ablations. `recurrence` is `gru`, `lstm` or `none`.
    pooling
        `average` or `flatten`.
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
        side, flatten = square_side(window), pooling == "flatten"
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
        fusion = [FusionBlock(*sizes, design) for sizes in pairwise([in_channels, *widths])]
        parts = OrderedDict(fold=_Fold(side), blocks=nn.Sequential(*fusion), pool=_Pool(flatten))
        head = nn.Linear(widths[-1] * (window if flatten else 1), n_classes)
        super().__init__(nn.Sequential(parts), head)


class _Fold(nn.Module):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        if torch.is_autocast_enabled(windows.device.type):
            windows = windows.to(torch.get_autocast_dtype(windows.device.type))
        return windows.unflatten(2, (self.side, self.side)).permute(3, 1, 2, 0).contiguous()


class _Pool(nn.Module):
    def __init__(self, flatten: bool) -> None:
        super().__init__()
        self.flatten = flatten

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        if self.flatten:
            return maps.flatten(0, 2).T
        # Summed while flat, so that the gradient comes back in the blocks' own order.
        summed = maps.flatten(1).sum(dim=0).view(maps.shape[1:])
        return summed.mean(dim=1).T / len(maps)
