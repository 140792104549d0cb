"""The input transform that needs each window's shaft speed and bearing."""

import numpy as np

from spallbench.dsp.kinematics import FaultOrders, Kinematics
from spallbench.dsp.order_evidence import order_evidence


class OrderFeatures:
    """A row of features for each channel, which mean the same at any rate, speed and geometry."""

    def transform(self, windows: np.ndarray, kinematics: Kinematics, fs: float) -> np.ndarray:
        """The features, as (windows, channels, features), of (windows, channels, samples)."""
        samples_per_rev, orders = kinematics.samples_per_rev(fs), kinematics.orders
        rows = [
            order_evidence(
                windows[at], float(samples_per_rev[at]), FaultOrders(*orders[at].tolist())
            ).features
            for at in np.ndindex(samples_per_rev.shape)
        ]
        return np.reshape(rows, (*samples_per_rev.shape, -1))
