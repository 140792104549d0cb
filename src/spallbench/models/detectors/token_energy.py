"""The control with the transformer's tokens and no network."""

import torch

from spallbench.models.detectors.sequences import SequenceDetector


class TokenEnergy(SequenceDetector):
    """The error of always predicting the healthy mean."""

    def sequence_scores(self, sequences: torch.Tensor) -> torch.Tensor:
        return sequences.square().mean(dim=(1, 2))
