"""The symplectic geometry transform, after Pan et al. 2019."""

from numbers import Integral

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spallbench.errors import suggest
from spallbench.models.features.window_transform import WindowTransform

FORMS = ("log", "sqrt", "cov", "scaled", "eigvec", "coef")
MAX_DIMENSION = 512


class SymplecticTransform(WindowTransform):
    """Turns each window into a matrix of `dimension` rows; channels stand side by side.

    T is the window's trajectory matrix and A = T'T / m its covariance. The symplectic similarity
    transform of blockdiag(A, -A) comes down to A = Q diag(lam) Q'. The forms:

        log     Q diag(ln lam) Q'      scaled  Q diag(sqrt(lam))
        sqrt    Q diag(sqrt(lam)) Q'   eigvec  Q
        cov     A                      coef    Q'T', the literal coefficient matrix

    Each row of `coef` is a filtered copy of the window, whose random phase leaves a linear
    classifier little to use. The first three forms are nearly free of phase.
    """

    def __init__(self, dimension: int = 32, form: str = "log", standardise: bool = True) -> None:
        self.dimension, self.form, self.standardise = dimension, form, standardise

    def _matrices(self, windows: np.ndarray) -> np.ndarray:
        if self.form not in FORMS:
            raise ValueError(f"form={self.form} does not exist. {suggest(self.form, FORMS)}")
        most = min(windows.shape[-1] // 2, MAX_DIMENSION)
        if not isinstance(self.dimension, Integral) or not 1 <= self.dimension <= most:
            raise ValueError(
                f"dimension={self.dimension} does not suit windows of {windows.shape[-1]} samples. "
                f"Give a whole number from 1 to {most}."
            )
        windows = windows - windows.mean(axis=-1, keepdims=True)
        if self.standardise:
            windows /= windows.std(axis=-1, keepdims=True)
        by_channel = self._form(windows)
        return by_channel.swapaxes(1, 2).reshape(len(windows), self.dimension, -1)

    def _form(self, windows: np.ndarray) -> np.ndarray:
        covariance = trajectory_covariance(windows, self.dimension)
        if self.form == "cov":
            return covariance
        values, vectors = eigenpairs(covariance)
        values = values[..., None, :]
        match self.form:
            case "log":
                floor = 1e-6 * values.mean(axis=-1, keepdims=True)
                return (vectors * np.log(values + floor)) @ vectors.mT
            case "sqrt":
                return (vectors * np.sqrt(values)) @ vectors.mT
            case "scaled":
                return vectors * np.sqrt(values)
            case "coef":
                trajectory = sliding_window_view(windows, self.dimension, axis=-1)
                return vectors.mT @ np.ascontiguousarray(trajectory.mT)
        return vectors


def trajectory_covariance(windows: np.ndarray, dimension: int) -> np.ndarray:
    """T'T / m without forming T: along a diagonal, each sum drops one product and gains one."""
    rows = windows.shape[-1] - dimension + 1
    covariance = np.empty((*windows.shape[:-1], dimension, dimension))
    shifted = sliding_window_view(windows, rows, axis=-1)
    covariance[..., 0, :] = covariance[..., :, 0] = np.vecdot(shifted, windows[..., None, :rows])
    head, tail = windows[..., : dimension - 1], windows[..., rows:]
    for row in range(dimension - 1):
        change = tail[..., row, None] * tail - head[..., row, None] * head
        covariance[..., row + 1, 1:] = covariance[..., row, :-1] + change
    return covariance / rows


def eigenpairs(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues in descending order, and their vectors as columns with a fixed sign."""
    values, vectors = np.linalg.eigh(covariance)
    values, vectors = values[..., ::-1].clip(0), vectors[..., ::-1]
    # The columns are nearly symmetric or antisymmetric, so "the largest entry" would be a tie.
    size = np.abs(vectors)
    first_large = (size >= size.max(axis=-2, keepdims=True) / 2).argmax(axis=-2, keepdims=True)
    return values, vectors * np.sign(np.take_along_axis(vectors, first_large, axis=-2))
