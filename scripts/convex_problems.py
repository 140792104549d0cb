"""The matrix machines' objectives in cvxpy, for the tests and the benchmark.

Each function takes weights and biases as cvxpy variables, to solve, or as arrays, to evaluate.
"""

from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np


def values(matrices: np.ndarray, W: Any, b: Any = 0) -> cp.Expression:
    return matrices.reshape(len(matrices), -1) @ cp.vec(W, order="C") + b


def hinge(matrices: np.ndarray, signs: np.ndarray, W: Any, b: Any) -> cp.Expression:
    return cp.sum(cp.pos(1 - cp.multiply(signs, values(matrices, W, b))))


def smm(X: np.ndarray, signs: np.ndarray, C: float, tau: float, W: Any, b: Any) -> cp.Expression:
    return cp.sum_squares(W) / 2 + tau * cp.normNuc(W) + C * hinge(X, signs, W, b)


def ssmm(
    X: np.ndarray, signs: np.ndarray, gamma: float, tau: float, W: Any, b: Any
) -> cp.Expression:
    return gamma * cp.sum(cp.abs(W)) + tau * cp.normNuc(W) + hinge(X, signs, W, b)


def msmm(X: np.ndarray, labels: np.ndarray, C: float, tau: float, *planes: Any) -> cp.Expression:
    scores, own = cp.vstack([values(X, W) for W in planes]).T, np.eye(len(planes))[labels]
    loss = cp.sum(cp.max(scores + 1 - own, axis=1)) - cp.sum(cp.multiply(own, scores))
    return sum(cp.sum_squares(W) / 2 + tau * cp.normNuc(W) for W in planes) + C * loss


def plane(
    own: np.ndarray, other: np.ndarray, target: float, C: float, ridge: float, W: Any, b: Any
) -> cp.Expression:
    return (
        cp.sum_squares(values(own, W, b) - target) / 2
        + C * cp.sum(cp.pos(1 + values(other, W, b)))
        + ridge * (cp.sum_squares(W) + cp.square(b)) / 2
    )


def solve(
    objective: Callable[..., cp.Expression], *shapes: tuple[int, ...], **options: Any
) -> list[np.ndarray]:
    """The minimiser, over a variable of each shape."""
    variables = [cp.Variable(shape) for shape in shapes]
    cp.Problem(cp.Minimize(objective(*variables))).solve(**{"solver": "CLARABEL", **options})
    return [np.asarray(variable.value) for variable in variables]
