"""MobileNetV2 (Sandler et al. 2018)."""

from torch import nn

from spallbench.models.networks.image_layers import Residual, WindowImage, global_average
from spallbench.models.networks.network import Network

# Expansion, channels, blocks, and the first block's stride.
_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)


class MobileNetV2(Network):
    """MobileNetV2 (Sandler et al. 2018) at width 1.

    With 3 channels and 1000 classes it has the original's 3,504,872 parameters.

    Parameters
    ----------
    in_channels, window, n_classes
        The shape of a window, and the number of logits.
    layout
        `signal` or `image`; see `WindowImage`.
    dropout
        The dropout rate before the head.
    """

    def __init__(
        self,
        in_channels: int,
        window: int,
        n_classes: int,
        layout: str = "signal",
        dropout: float = 0.2,
    ) -> None:
        image, blocks, inputs = WindowImage(layout, window), [], 32
        for expansion, outputs, count, stride in _STAGES:
            for index in range(count):
                blocks.append(_inverted(image, inputs, outputs, expansion, 1 if index else stride))
                inputs = outputs
        features = nn.Sequential(
            image,
            image.normed_conv(in_channels, 32, 3, stride=2).append(nn.ReLU6()),
            *blocks,
            image.normed_conv(inputs, 1280, 1).append(nn.ReLU6()),
            global_average(),
            nn.Dropout(dropout),
        )
        super().__init__(features, nn.Linear(1280, n_classes))


def _inverted(
    image: WindowImage, inputs: int, outputs: int, expansion: int, stride: int
) -> nn.Module:
    wide = inputs * expansion
    widen = [image.normed_conv(inputs, wide, 1), nn.ReLU6()] if expansion > 1 else []
    branch = nn.Sequential(
        *widen,
        image.normed_conv(wide, wide, 3, stride, groups=wide),
        nn.ReLU6(),
        image.normed_conv(wide, outputs, 1),
    )
    return Residual(branch) if stride == 1 and inputs == outputs else branch
