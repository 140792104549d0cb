"""Envelope analysis at the bearing's fault orders."""

import numpy as np
import torch

from spallbench.dsp.fault_lines import BANDS, modulation_depths
from spallbench.dsp.kinematics import FaultOrders
from spallbench.errors import Declined
from spallbench.models.detectors.detector import Detector, Setup, Signals

PARTS = ("inner", "outer", "ball", "cage")
_REVOLUTIONS_TO_NAME = 8  # with fewer, neighbouring fault lines merge


class Envelope(Detector):
    """Watches each part's line in several bands, in standard deviations of its healthy depth."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup.channels * len(BANDS) * len(PARTS), setup.window)
        self.seconds = setup.window / setup.fs
        self.revolutions = self.seconds * setup.shaft_hz

    def features(self, signals: Signals) -> torch.Tensor:
        orders = FaultOrders(*np.moveaxis(signals.orders.cpu().numpy(), -1, 0))
        turns = self.seconds * signals.shaft_hz.cpu().numpy()
        cycles = np.stack([turns * orders.impact_order(part) for part in PARTS], axis=-1)
        if np.isnan(cycles).any():
            raise Declined(
                "This model needs the shaft speed and the bearing's fault orders, and the data "
                "lack them. For your own folder, set data.rpm and "
                '"data.orders={bpfi:..,bpfo:..,bsf:..,ftf:..}".'
            )
        depths = modulation_depths(signals.windows.cpu().numpy(), cycles)
        return torch.from_numpy(depths).to(signals.windows).flatten(1)[:, None]

    def score(self, standardised: torch.Tensor) -> torch.Tensor:
        return standardised.view(len(standardised), -1, len(PARTS)).amax(dim=1)

    def failing_part(self, evidence: np.ndarray) -> str | None:
        if self.revolutions < _REVOLUTIONS_TO_NAME:
            return None
        # A cage fault's harmonics fall on every line, and exactly on the outer race's. A damaged
        # ball raises the cage's line too, but not that one.
        if min(evidence[PARTS.index(part)] for part in ("cage", "outer")) > 0.5 * evidence.max():
            return "cage"
        return PARTS[evidence.argmax()]
