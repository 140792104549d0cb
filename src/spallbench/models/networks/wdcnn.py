"""WDCNN, the field's usual baseline (Zhang et al. 2017, Sensors 17:425)."""

from torch import nn

from spallbench.models.networks.conv_stack import ConvStack, Stage
from spallbench.models.networks.network import Network

_STAGES = (
    Stage(16, kernel=64, stride=16, padding=24),
    Stage(32),
    Stage(64),
    Stage(64),
    Stage(64, padding=0),
)


class Wdcnn(Network):
    """WDCNN: a wide, strided first kernel that acts as a filter bank, then four small ones.

    Parameters
    ----------
    in_channels, window, n_classes
        The shape of a window, and the number of logits.
    hidden
        The width of the dense layer, and so the number of features.
    """

    def __init__(self, in_channels: int, window: int, n_classes: int, hidden: int = 100) -> None:
        convolutions = ConvStack(in_channels, window, _STAGES)
        dense = nn.Linear(convolutions.out_features, hidden)
        features = nn.Sequential(convolutions, dense, nn.BatchNorm1d(hidden), nn.ReLU())
        super().__init__(features, nn.Linear(hidden, n_classes))
