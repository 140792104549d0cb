"""The 1D CNN of a widely copied CWRU tutorial."""

from collections.abc import Sequence

from torch import nn

from spallbench.models.fast.linear import FastLinear
from spallbench.models.networks.conv_stack import ConvStack, Stage
from spallbench.models.networks.network import Network


class Cnn1d(Network):
    """A 1D CNN: three stages of kernel 3, a dense layer and dropout.

    With 4 classes and a window of 864 it has 3,664,004 parameters, as the tutorial's code does.
    The total that the tutorial prints, 210,180, does not fit that code.

    Parameters
    ----------
    in_channels, window, n_classes
        The shape of a window, and the number of logits.
    filters
        The channels of each stage.
    hidden
        The width of the dense layer, and so the number of features.
    dropout
        The dropout rate before the head.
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
        convolutions = ConvStack(in_channels, window, [Stage(count) for count in filters])
        dense = FastLinear(convolutions.out_features, hidden)
        features = nn.Sequential(convolutions, dense, nn.ReLU(), nn.Dropout(dropout))
        super().__init__(features, nn.Linear(hidden, n_classes))
