"""The ADMM loop of SMM, SSMM and MSMM."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.linalg import norm

Penalty = tuple[Callable[[np.ndarray, float], np.ndarray], float]  # a proximal step and its weight
_MAX_STALLS = 20  # loss steps that reach their own cap, each of which is slow


class LossStep(Protocol):
    """Finds the W that minimises the loss plus (stiffness / 2) |W - centre|^2."""

    shape: tuple[int, ...]
    converged: bool

    def __call__(self, centre: np.ndarray, stiffness: float) -> np.ndarray: ...


class Consensus(NamedTuple):
    """The result of `minimise`."""

    weights: np.ndarray
    copies: np.ndarray  # one for each penalty, with its exact zeros or low rank
    iterations: int
    converged: bool


def minimise(
    loss_step: LossStep,
    ridge: float,
    penalties: Sequence[Penalty],
    rho: float,
    tol: float,
    max_iter: int,
) -> Consensus:
    """Minimise the loss, (ridge / 2) |W|^2 and the penalties, each of those on a copy of W."""
    copies = np.zeros((len(penalties), *loss_step.shape))
    duals, stiffness = np.zeros_like(copies), ridge + rho * len(penalties)
    stalls = 0
    for iteration in range(1, max_iter + 1):
        weights = loss_step(rho * (copies - duals).sum(axis=0) / stiffness, stiffness)
        residual = 0.0
        for copy, dual, (shrink, amount) in zip(copies, duals, penalties, strict=True):
            shrunk = shrink(weights + dual, amount / rho)
            residual = max(residual, float(norm(weights - shrunk)), float(norm(shrunk - copy)))
            dual += weights - shrunk
            copy[:] = shrunk
        if residual <= tol * max(1.0, float(norm(weights))) and loss_step.converged:
            return Consensus(weights, copies, iteration, True)
        if (stalls := stalls + (not loss_step.converged)) == _MAX_STALLS:
            break
    return Consensus(weights, copies, iteration, False)
