"""The serial CNN-LSTM with which the MFCNN-GRU paper compares its model."""

from collections.abc import Sequence

import torch
from torch import nn

from spallbench.models.networks.conv_stack import ConvStack, Stage
from spallbench.models.networks.network import Network


class CnnLstm(Network):
    """A CNN, then an LSTM whose states are averaged over time.

    The paper gives no sizes, so this has MFCNN-GRU's: its widths, 9 taps, and its pooling.

    Parameters
    ----------
    in_channels, window, n_classes
        The shape of a window, and the number of logits.
    filters
        The channels of each convolutional stage.
    hidden
        The size of the LSTM's state, and so the number of features.
    dropout
        The dropout rate before the head.
    """

    def __init__(
        self,
        in_channels: int,
        window: int,
        n_classes: int,
        filters: Sequence[int] = (16, 32, 64),
        hidden: int = 64,
        dropout: float = 0.2,
    ) -> None:
        stages = [Stage(count, kernel=9, padding=4) for count in filters]
        features = nn.Sequential(
            ConvStack(in_channels, window, stages),
            _MeanState(filters[-1] if filters else in_channels, hidden),
            nn.Dropout(dropout),
        )
        super().__init__(features, nn.Linear(hidden, n_classes))


class _MeanState(nn.Module):
    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, hidden, batch_first=True)

    def forward(self, flattened: torch.Tensor) -> torch.Tensor:
        steps = flattened.unflatten(1, (-1, self.lstm.input_size))
        return self.lstm(steps)[0].mean(dim=1)
