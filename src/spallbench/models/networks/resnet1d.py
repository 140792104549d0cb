"""ResNet-18 (He et al. 2016) along the signal."""

from itertools import pairwise

from torch import nn

from spallbench.models.networks.layout import Layout, Residual, global_average


class ResNet1d(nn.Sequential):
    """Four stages of two basic blocks.

    At the original's width of 64, with 3 channels and 1000 classes, it has 11,689,512 parameters.
    """

    def __init__(self, in_channels: int, window: int, n_classes: int, width: int = 64) -> None:
        maps = Layout("signal", window)
        widths = [width, *(width << stage for stage in range(4) for _ in range(2))]
        super().__init__(
            maps,
            maps.normed_conv(in_channels, width, 7, stride=2).append(nn.ReLU()),
            maps.max_pool(3, 2),
            *(_basic_block(maps, inputs, outputs) for inputs, outputs in pairwise(widths)),
            global_average(),
            nn.Linear(widths[-1], n_classes),
        )


def _basic_block(maps: Layout, inputs: int, outputs: int) -> nn.Module:
    stride = outputs // inputs
    branch = nn.Sequential(
        maps.normed_conv(inputs, outputs, 3, stride),
        nn.ReLU(),
        maps.normed_conv(outputs, outputs, 3),
    )
    shortcut = maps.normed_conv(inputs, outputs, 1, stride) if stride > 1 else None
    return nn.Sequential(Residual(branch, shortcut), nn.ReLU())
