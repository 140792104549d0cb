"""AlexNet (Krizhevsky et al. 2012), with the channels of its one-tower form of 2014."""

from torch import nn

from spallbench.models.networks.layout import Layout, global_average


class AlexNet(nn.Sequential):
    """Five convolutions and three dense layers, without BatchNorm.

    A window has a fiftieth of an ImageNet picture's points, so its last map is a single point, and
    the dense layers are narrower than the original's 4096.
    """

    def __init__(
        self,
        in_channels: int,
        window: int,
        n_classes: int,
        layout: str = "signal",
        hidden: int = 1024,
        dropout: float = 0.5,
    ) -> None:
        maps = Layout(layout, window)

        def conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
            return nn.Sequential(maps.conv(inputs, outputs, kernel, stride, bias=True), nn.ReLU())

        def dense(inputs: int) -> nn.Module:
            return nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs, hidden), nn.ReLU())

        super().__init__(
            maps,
            conv(in_channels, 64, 11, stride=4),
            maps.max_pool(3, 2),
            conv(64, 192, 5),
            maps.max_pool(3, 2),
            conv(192, 384, 3),
            conv(384, 256, 3),
            conv(256, 256, 3),
            maps.max_pool(3, 2),
            global_average(),
            dense(256),
            dense(hidden),
            nn.Linear(hidden, n_classes),
        )
