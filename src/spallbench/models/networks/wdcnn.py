"""WDCNN, the field's usual baseline (Zhang et al. 2017, Sensors 17:425)."""

from torch import nn

from spallbench.models.networks.conv_stack import ConvStack, Stage

_STAGES = (
    Stage(16, kernel=64, stride=16, padding=24),
    Stage(32),
    Stage(64),
    Stage(64),
    Stage(64, padding=0),
)


class Wdcnn(nn.Sequential):
    """A wide, strided first kernel that acts as a filter bank, then four small ones."""

    def __init__(self, in_channels: int, window: int, n_classes: int, hidden: int = 100) -> None:
        features = ConvStack(in_channels, window, _STAGES)
        super().__init__(
            features,
            nn.Linear(features.out_features, hidden),
            nn.BatchNorm1d(hidden),
            nn.ReLU(),
            nn.Linear(hidden, n_classes),
        )
