"""A committee of one-layer perceptrons as plain arrays, which predicts with NumPy alone."""

from typing import NamedTuple

import numpy as np


class Perceptrons(NamedTuple):
    """The members stand side by side in one wide layer, so the logits are their mean."""

    mean: np.ndarray
    deviation: np.ndarray
    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    def hidden(self, features: np.ndarray) -> np.ndarray:
        standardised = (features.reshape(len(features), -1) - self.mean) / self.deviation
        return np.maximum(standardised @ self.hidden_weights + self.hidden_bias, 0)

    def logits(self, features: np.ndarray) -> np.ndarray:
        return self.hidden(features) @ self.output_weights + self.output_bias
