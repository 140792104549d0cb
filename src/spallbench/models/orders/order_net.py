"""Fitting `order_net`."""

import warnings
from typing import Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from spallbench.models.array_estimator import ArrayEstimator
from spallbench.models.orders.perceptrons import Perceptrons


class OrderNet(ClassifierMixin, ArrayEstimator):
    """A few small networks that differ in their seed, with their logits averaged.

    `y` is a class for each sample, or a column of 0 and 1 for each part. The penalty is strong by
    default, since a data set has few bearings however many windows it gives.
    """

    def __init__(
        self,
        hidden: int = 64,
        members: int = 5,
        penalty: float = 3.0,
        epochs: int = 60,
        random_state: int | None = None,
    ) -> None:
        self.hidden, self.members, self.penalty = hidden, members, penalty
        self.epochs, self.random_state = epochs, random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if self.members < 1:
            raise ValueError(f"members={self.members} must be 1 or more.")
        scaler, chance = StandardScaler(), check_random_state(self.random_state)
        rows = scaler.fit_transform(X.reshape(len(X), -1).astype(np.float64))
        options = {"alpha": self.penalty, "learning_rate_init": 2e-3, "max_iter": self.epochs}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the epochs are a fixed budget
            nets = [
                MLPClassifier([self.hidden], random_state=chance, **options).fit(rows, y)
                for _ in range(self.members)
            ]
        self.classes_, self.mean_, self.deviation_ = nets[0].classes_, scaler.mean_, scaler.scale_
        self.hidden_weights_ = np.hstack([net.coefs_[0] for net in nets])
        self.hidden_bias_ = np.hstack([net.intercepts_[0] for net in nets])
        self.output_weights_ = np.vstack([net.coefs_[1] for net in nets]) / self.members
        self.output_bias_ = np.mean([net.intercepts_[1] for net in nets], axis=0)
        if len(self.output_bias_) == 1:  # two classes share one logit
            self.output_weights_ = self.output_weights_ * [-0.5, 0.5]
            self.output_bias_ = self.output_bias_ * [-0.5, 0.5]
        return self

    def perceptrons(self) -> Perceptrons:
        check_is_fitted(self)
        return Perceptrons(*(getattr(self, f"{name}_") for name in Perceptrons._fields))

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.perceptrons().logits(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.decision_function(X).argmax(axis=1)]
