"""The controls that condition monitoring has always had."""

import torch

from spallbench.models.detectors.detector import Detector, Setup, Signals
from spallbench.models.scaling import WindowScaling


class Indicator(Detector):
    """One number for each channel. Only a rise counts, in healthy standard deviations."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup.channels, setup.window)

    def score(self, standardised: torch.Tensor) -> torch.Tensor:
        return standardised[:, 0]


class Rms(Indicator):
    """The root mean square of each channel, about its mean."""

    def features(self, signals: Signals) -> torch.Tensor:
        return signals.windows.std(dim=-1, correction=0)[:, None]


class Kurtosis(Indicator):
    """The kurtosis of each channel, which sharp impacts raise."""

    def features(self, signals: Signals) -> torch.Tensor:
        return WindowScaling()(signals.windows).square().square().mean(dim=-1)[:, None]
