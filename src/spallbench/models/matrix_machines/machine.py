"""What all matrix machines share: scikit-learn's interface, and its checks."""

import math
import warnings
from abc import ABC, abstractmethod
from functools import cache
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y
from threadpoolctl import ThreadpoolController

from spallbench.models.array_estimator import ArrayEstimator

_COUNTS = ("max_iter", "rank")
_MAY_BE_ZERO = ("tau", "gamma")
_ARRAYS: dict[str, Any] = {"dtype": np.float64, "order": "C", "allow_nd": True}
# Finding the BLAS libraries takes longer than a small fit.
_thread_pools = cache(ThreadpoolController)


class MatrixMachine(ClassifierMixin, ArrayEstimator, ABC):
    """A scikit-learn classifier of matrices.

    After `fit`, `converged_` and `n_iter_` have an entry for each problem that was solved.
    """

    max_iter: int
    coef_: np.ndarray
    converged_: np.ndarray
    n_iter_: np.ndarray

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fits on `X` of shape (samples, rows, columns). It warns if it does not converge."""
        self._check_parameters()
        X, y = check_X_y(X, y, **_ARRAYS)
        _require_matrices(X)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(
                f"The training labels hold one class only ({self.classes_[0]}). "
                "Give samples of at least two."
            )
        if not 1e-3 < (size := np.vdot(X, X) / len(X)) < 1e4:
            warnings.warn(
                f"The matrices have a mean squared norm of {size:.2g}, and the default penalties "
                "assume 1. Scale them with MatrixScaler.",
                stacklevel=2,
            )
        # The matrices are small, so threads would only wait for each other.
        with _thread_pools().limit(limits=1, user_api="blas"):
            self._fit(X, labels)
        self.n_features_in_ = X.shape[1]
        if not self.converged_.all():
            warnings.warn(
                f"{type(self).__name__} did not converge on {np.sum(~self.converged_)} of "
                f"{self.converged_.size} problems. Raise max_iter (now {self.max_iter}) or tol, "
                "and scale the matrices with MatrixScaler.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """A score for each class; with two classes, one that is positive for the second."""
        check_is_fitted(self)
        X = check_array(X, **_ARRAYS)
        _require_matrices(X)
        if X.shape[1:] != self.coef_.shape[-2:]:
            raise ValueError(
                f"The matrices have the shape {X.shape[1:]}, but those in fit had "
                f"{self.coef_.shape[-2:]}. Transform both alike."
            )
        with _thread_pools().limit(limits=1, user_api="blas"):
            return self._decide(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The class of each matrix."""
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim > 1 else (scores > 0).astype(int)]

    @abstractmethod
    def _fit(self, matrices: np.ndarray, labels: np.ndarray) -> None:
        """`labels` count from 0."""

    @abstractmethod
    def _decide(self, matrices: np.ndarray) -> np.ndarray: ...

    def _check_parameters(self) -> None:
        for name, value in self.get_params().items():
            if name == "n_jobs":
                continue
            kind, noun = (Integral, "whole number") if name in _COUNTS else (Real, "number")
            number = float(value) if isinstance(value, kind) else math.nan
            if not (0 < number < math.inf or (number == 0 and name in _MAY_BE_ZERO)):
                least = "of 0 or more" if name in _MAY_BE_ZERO else "above 0"
                raise ValueError(f"{name}={value!r} is not valid. Give a {noun} {least}.")


def inner_products(matrices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """<W, X> for each X in `matrices` and each W in the last two axes of `weights`."""
    return np.tensordot(matrices, weights, axes=((1, 2), (-2, -1)))


def _require_matrices(X: np.ndarray) -> None:
    if X.ndim != 3 or not X.size:
        raise ValueError(
            f"A matrix machine takes an array of shape (samples, rows, columns), not {X.shape}. "
            "SymplecticTransform makes one from windows."
        )
