"""The 1D CNN of a widely copied CWRU tutorial."""

from collections.abc import Sequence

from torch import nn

from spallbench.models.networks.conv_stack import ConvStack, Stage
from spallbench.models.networks.fast_linear import FastLinear


class Cnn1d(nn.Sequential):
    """Three stages of kernel 3, a dense layer and dropout.

    With 4 classes and a window of 864 it has 3,664,004 parameters, as the tutorial's code does.
    The total that the tutorial prints, 210,180, does not fit that code.
    """

    def __init__(
        self,
        in_channels: int,
        window: int,
        n_classes: int,
        filters: Sequence[int] = (64, 128, 256),
        hidden: int = 128,
        dropout: float = 0.5,
    ) -> None:
        features = ConvStack(in_channels, window, [Stage(count) for count in filters])
        super().__init__(
            features,
            FastLinear(features.out_features, hidden),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, n_classes),
        )
