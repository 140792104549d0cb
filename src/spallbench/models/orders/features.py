"""The input transform that needs each window's shaft speed and bearing."""

from typing import NamedTuple

import numpy as np

from spallbench.dsp.kinematics import FaultOrders
from spallbench.dsp.order_evidence import order_evidence


class Kinematics(NamedTuple):
    turns: np.ndarray  # (windows, channels): the samples in a revolution
    orders: np.ndarray  # (windows, channels, 4), as in FaultOrders


class OrderFeatures:
    """A row of features for each channel, which mean the same at any rate, speed and geometry."""

    def transform(self, windows: np.ndarray, kinematics: Kinematics) -> np.ndarray:
        turns, orders = kinematics
        rows = [
            order_evidence(
                windows[at], float(turns[at]), FaultOrders(*orders[at].tolist())
            ).features
            for at in np.ndindex(turns.shape)
        ]
        return np.reshape(rows, (*turns.shape, -1))
