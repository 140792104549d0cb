"""AlexNet (Krizhevsky et al. 2012), with the channels of its one-tower form of 2014."""

from torch import nn

from spallbench.models.networks.image_layers import WindowImage, global_average
from spallbench.models.networks.network import Network


class AlexNet(Network):
    """AlexNet (Krizhevsky et al. 2012): five convolutions, three dense layers, and no BatchNorm.

    Parameters
    ----------
    in_channels, window, n_classes
        The shape of a window, and the number of logits.
    layout
        `signal` or `image`; see `WindowImage`.
    hidden
        The width of the dense layers. The original's 4096 suit a picture, which has fifty times
        as many points as a window.
    dropout
        The dropout rate before each hidden dense layer.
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
        image = WindowImage(layout, window)

        def conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
            return nn.Sequential(image.conv(inputs, outputs, kernel, stride, bias=True), nn.ReLU())

        def dense(inputs: int) -> nn.Module:
            return nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs, hidden), nn.ReLU())

        features = nn.Sequential(
            image,
            conv(in_channels, 64, 11, stride=4),
            image.max_pool(3, 2),
            conv(64, 192, 5),
            image.max_pool(3, 2),
            conv(192, 384, 3),
            conv(384, 256, 3),
            conv(256, 256, 3),
            image.max_pool(3, 2),
            global_average(),
            dense(256),
            dense(hidden),
        )
        super().__init__(features, nn.Linear(hidden, n_classes))
