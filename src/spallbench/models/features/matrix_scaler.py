"""The scale that the matrix machines' default penalties assume."""

from typing import Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from spallbench.models.array_estimator import ArrayEstimator
from spallbench.models.inference import rescaled


class MatrixScaler(TransformerMixin, ArrayEstimator):
    """Subtracts the training mean, and divides so that the mean of |X|_F^2 is 1.

    One divisor for all entries keeps the matrices' structure. With `per_entry`, for features in
    different units, each entry gets the same variance.
    """

    def __init__(self, per_entry: bool = False) -> None:
        self.per_entry = per_entry

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        """Measures the mean and the scale."""
        X = check_array(X, dtype=np.float64, allow_nd=True)
        self.mean_, variance = X.mean(axis=0), X.var(axis=0)
        # What varies by rounding alone must not be blown up.
        variance[variance <= (1e-10 * self.mean_) ** 2] = 0
        total = variance * np.count_nonzero(variance) if self.per_entry else variance.sum()
        self.scale_ = np.where(total > 0, np.sqrt(total), 1.0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """The scaled matrices."""
        check_is_fitted(self)
        X = check_array(X, dtype=np.float64, allow_nd=True)
        if X.shape[1:] != self.mean_.shape:
            raise ValueError(
                f"The samples have the shape {X.shape[1:]}, but those in fit had "
                f"{self.mean_.shape}. Transform both alike."
            )
        return rescaled(X, self.mean_, self.scale_)
