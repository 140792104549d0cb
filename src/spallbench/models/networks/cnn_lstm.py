"""The serial CNN-LSTM with which the MFCNN-GRU paper compares its model."""

from collections.abc import Sequence

import torch
from torch import nn

from spallbench.models.networks.conv_stack import ConvStack, Stage


class CnnLstm(nn.Module):
    """The paper gives no sizes, so this has MFCNN-GRU's: its widths, 9 taps, and its pooling."""

    def __init__(
        self,
        in_channels: int,
        window: int,
        n_classes: int,
        filters: Sequence[int] = (16, 32, 64),
        hidden: int = 64,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        stages = [Stage(count, kernel=9, padding=4) for count in filters]
        self.features = ConvStack(in_channels, window, stages)
        self.lstm = nn.LSTM(filters[-1] if filters else in_channels, hidden, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(hidden, n_classes))

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        steps = self.features(windows).unflatten(1, (-1, self.lstm.input_size))
        return self.head(self.lstm(steps)[0].mean(dim=1))
