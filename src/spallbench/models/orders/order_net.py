"""Fitting `order_net` to a data set's classes."""

import warnings
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from spallbench.models.array_estimator import ArrayEstimator
from spallbench.models.orders.perceptrons import Perceptrons, pretrained

_HIDDEN, _MEMBERS, _EPOCHS = 64, 5, 60


class OrderNet(ClassifierMixin, ArrayEstimator):
    """The network that learnt from simulated machines, and a linear layer from its answers.

    A data set has few bearings, however many windows it gives. A network that is trained on those
    alone, as with `pretrained=False`, learns the rig along with the faults.
    """

    def __init__(
        self, pretrained: bool = True, penalty: float = 0.3, random_state: int | None = None
    ) -> None:
        self.pretrained, self.penalty, self.random_state = pretrained, penalty, random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fits the linear layer, or the whole network, to order features `X` and labels `y`."""
        if not self.penalty > 0:
            raise ValueError(f"penalty={self.penalty} must be above 0.")
        if self.pretrained:
            net = self._read_out(X, y)
        else:
            net = fit_perceptrons(X, y, 10 * self.penalty, self.random_state)
        if len(net.output_bias) == 1:  # two classes share one logit
            net = net.followed_by(np.array([[-0.5, 0.5]]), np.zeros(2))
        self.classes_ = np.unique(y)
        for name, array in net._asdict().items():
            setattr(self, f"{name}_", array)
        return self

    def perceptrons(self) -> Perceptrons:
        """The fitted network as plain arrays."""
        check_is_fitted(self)
        return Perceptrons(*(getattr(self, f"{name}_") for name in Perceptrons._fields))

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """A logit for each class."""
        return self.perceptrons().logits(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class of each window."""
        return self.classes_[self.decision_function(X).argmax(axis=1)]

    def _read_out(self, X: np.ndarray, y: np.ndarray) -> Perceptrons:
        single = pretrained()
        channels, rest = divmod(X[0].size, len(single.mean))
        if rest:
            raise ValueError("The pretrained network takes the features of model/input=orders.")
        net = Perceptrons(
            *(block_diag(*[a] * channels) if a.ndim > 1 else np.tile(a, channels) for a in single)
        )
        answers = net.logits(X)
        # All are log-odds, so they share one scale.
        mean, scale = answers.mean(axis=0), answers.std(axis=0).mean() or 1
        layer = LogisticRegression(C=1 / (self.penalty * len(X)), class_weight="balanced")
        weights = layer.fit((answers - mean) / scale, y).coef_.T / scale
        return net.followed_by(weights, layer.intercept_ - mean @ weights)


def fit_perceptrons(X: np.ndarray, y: np.ndarray, alpha: float, seed: int | None) -> Perceptrons:
    """A committee trained on the features `X`, with the L2 penalty `alpha`.

    `y` is a class for each sample, or a column of 0 and 1 for each part.
    """
    scaler, rng = StandardScaler(), np.random.RandomState(seed)
    rows = scaler.fit_transform(X.reshape(len(X), -1).astype(np.float64))
    options = {"alpha": alpha, "learning_rate_init": 2e-3, "max_iter": _EPOCHS}
    # The epochs are a fixed budget.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        nets = [
            MLPClassifier([_HIDDEN], random_state=rng, **options).fit(rows, y)
            for _ in range(_MEMBERS)
        ]
    return Perceptrons(
        scaler.mean_,
        scaler.scale_,
        np.hstack([net.coefs_[0] for net in nets]),
        np.hstack([net.intercepts_[0] for net in nets]),
        np.vstack([net.coefs_[1] for net in nets]) / _MEMBERS,
        np.mean([net.intercepts_[1] for net in nets], axis=0),
    )
