"""The machines with two non-parallel planes for each pair of classes."""

import numpy as np

from spallbench.models.matrix_machines.pairwise import PairwiseMachine
from spallbench.models.matrix_machines.plane import PlaneProblem


class TwinMachine(PairwiseMachine):
    """A matrix machine with two planes for each pair of classes; the nearer one wins.

    Positive samples lie near f1 = `offset` and negative ones near f2 = -`offset`. `coef_` is
    (pairs, 2, p, q). `objective_curves_` is (2, half-steps): each plane's objective, summed over
    the pairs.

    Parameters
    ----------
    rank : the highest rank of a plane's weights.
    C1, C2 : the weight of the first and the second plane's hinge loss.
    C3, C4 : their ridge penalties.
    omega : the relaxation factor of SOR, below 2.
    """

    offset: float

    def __init__(
        self,
        rank: int = 5,
        C1: float = 0.1,
        C2: float = 0.1,
        C3: float = 0.01,
        C4: float = 0.01,
        omega: float = 1.0,
        tol: float = 1e-3,
        max_iter: int = 100,
    ) -> None:
        self.rank, self.C1, self.C2, self.C3, self.C4 = rank, C1, C2, C3, C4
        self.omega, self.tol, self.max_iter = omega, tol, max_iter

    def _fit(self, matrices: np.ndarray, labels: np.ndarray) -> None:
        _, height, width = matrices.shape
        if self.rank > min(height, width):
            raise ValueError(
                f"rank={self.rank} is above the size of the {height} x {width} matrices. "
                f"Give a rank from 1 to {min(height, width)}."
            )
        if self.omega >= 2:
            raise ValueError(f"omega={self.omega} makes SOR diverge. Give a number below 2.")
        first, second = (
            PlaneProblem(self.offset, C, ridge, self.rank, self.omega, self.tol, self.max_iter)
            for C, ridge in ((self.C1, self.C3), (self.C2, self.C4))
        )
        by_class = [self._prepare(matrices[labels == label]) for label in range(labels.max() + 1)]
        solutions, curves = zip(
            *(
                problem.solve(by_class[near], by_class[far])
                for low, high in self._pairs()
                for problem, near, far in ((first, high, low), (second, low, high))
            ),
            strict=True,
        )
        self._keep(list(solutions))
        # The second plane is solved as the first, with the classes swapped; f2 is its negative.
        signs = np.array([1.0, -1.0])
        self.coef_ = self.coef_.reshape(-1, 2, height, width) * signs[:, None, None]
        self.intercept_ = self.intercept_.reshape(-1, 2) * signs
        steps = max(map(len, curves))
        padded = np.array([curve + curve[-1:] * (steps - len(curve)) for curve in curves])
        self.objective_curves_ = padded.reshape(-1, 2, steps).sum(axis=0)

    def _prepare(self, matrices: np.ndarray) -> np.ndarray:
        return matrices

    def _margins(self, matrices: np.ndarray) -> np.ndarray:
        values = super()._margins(self._prepare(matrices))
        sizes = np.maximum(np.linalg.norm(self.coef_, axis=(2, 3)), 1e-12)
        distances = np.abs(values - [self.offset, -self.offset]) / sizes
        return distances[..., 1] - distances[..., 0]
