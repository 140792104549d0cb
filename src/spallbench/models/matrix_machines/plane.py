"""One plane of a twin machine: near its own class, away from the other, and of low rank."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from spallbench.models.matrix_machines.pairwise import Solution
from spallbench.models.matrix_machines.sweeps import sor

_MOMENTUM = 0.3


class _Plane(NamedTuple):
    weights: np.ndarray
    bias: float
    fixed: np.ndarray  # the factor that was not solved for
    objective: float
    solved: bool


class PlaneProblem(NamedTuple):
    """The problem of one plane, which is near one class and far from the other.

    With f(X) = <W, X> + b and W = P Q' of at most `rank`, minimise

    sum_near (f - target)^2 / 2 + C sum_far max(0, 1 + f) + ridge (|W|_F^2 + b^2) / 2.
    """

    target: float
    C: float
    ridge: float
    rank: int
    omega: float
    tol: float
    max_iter: int

    def solve(self, near: np.ndarray, far: np.ndarray) -> tuple[Solution, list[float]]:
        """Solves for P and for Q in turn. Also returns the objective after each of those."""
        matrices, count = np.concatenate([near, far]), len(near)
        duals = np.zeros(len(far))

        def best_with(factor: np.ndarray, on_right: bool) -> _Plane:
            # With the fixed factor orthonormal, |W|_F is the norm of the free one.
            fixed = _orthonormal(factor)
            features = matrices.reshape(-1, len(fixed)) @ fixed if on_right else fixed.T @ matrices
            u, objective, solved = self._half_step(
                features.reshape(len(matrices), -1), count, duals
            )
            if on_right:
                weights = u[:-1].reshape(-1, self.rank) @ fixed.T
            else:
                weights = fixed @ u[:-1].reshape(self.rank, -1)
            return _Plane(weights, u[-1], fixed, objective, solved)

        gap = near.mean(axis=0) - far.mean(axis=0)
        convex = self.rank == gap.shape[1]  # a square Q constrains nothing, so any will do
        right = np.eye(self.rank) if convex else np.linalg.svd(gap, full_matrices=False).Vh.T
        planes = [best_with(right[:, : self.rank], on_right=True)]
        converged = convex and planes[0].solved
        while not converged and len(planes) < 2 * self.max_iter:
            last, on_right = planes[-1], len(planes) % 2 == 0
            # Plain alternation creeps, so look ahead along the last round's change if that pays.
            ahead = last.weights + _MOMENTUM * (last.weights - planes[-3:][0].weights)
            for weights in (ahead, last.weights):
                plane = best_with((weights.T if on_right else weights) @ last.fixed, on_right)
                if plane.objective <= last.objective:
                    break
            planes.append(plane)
            earlier = planes[-3].objective if len(planes) > 2 else np.inf
            converged = plane.solved and plane.objective >= (1 - self.tol) * earlier
        rounds = (len(planes) + 1) // 2
        solution = Solution(planes[-1].weights, planes[-1].bias, rounds, converged)
        return solution, [plane.objective for plane in planes]

    def _half_step(
        self, features: np.ndarray, count: int, duals: np.ndarray
    ) -> tuple[np.ndarray, float, bool]:
        rows = np.ones((len(features), features.shape[1] + 1))
        rows[:, :-1] = features
        if rows.shape[1] <= len(rows):
            u, solved = self._solve_linear(rows, count, duals)
        else:
            # The solution lies in the span of the rows, so solve in a basis of that.
            gram = rows @ rows.T
            factor = _cholesky(gram, 1e-12 * gram.diagonal().max())
            coordinates, solved = self._solve_linear(factor, count, duals)
            u = blas.dtrsv(factor, coordinates, lower=1, trans=1) @ rows
        values = rows @ u
        misfit, hinge = values[:count] - self.target, np.maximum(1 + values[count:], 0)
        return u, (misfit @ misfit + self.ridge * (u @ u)) / 2 + self.C * hinge.sum(), solved

    def _solve_linear(
        self, rows: np.ndarray, count: int, duals: np.ndarray
    ) -> tuple[np.ndarray, bool]:
        """Whitening by the quadratic terms leaves the form that SOR takes."""
        near, far = rows[:count], rows[count:]
        factor = _cholesky(near.T @ near, self.ridge)
        whitened = blas.dtrsm(1.0, factor, far.T, lower=1).T
        u = blas.dtrsv(factor, self.target * near.sum(axis=0), lower=1) - duals @ whitened
        solved = sor(whitened, u, duals, self.C, self.omega, self.tol / 1000)
        return blas.dtrsv(factor, u, lower=1, trans=1), solved


# LAPACK is called directly: at these sizes, its wrappers' checks take longer than the work.
def _cholesky(gram: np.ndarray, ridge: float) -> np.ndarray:
    gram.flat[:: len(gram) + 1] += ridge
    factor, failure = lapack.dpotrf(gram.T, lower=1, overwrite_a=1)
    if failure:
        raise ValueError(
            "The regulariser is too small for matrices of this size. Raise C3 and C4, or scale the "
            "matrices with MatrixScaler."
        )
    return factor


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    return lapack.dorgqr(*lapack.dgeqrf(columns)[:2])[0]
