"""Several classes from two-class machines, one against one."""

from abc import abstractmethod
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from spallbench.models.matrix_machines.machine import MatrixMachine, inner_products


class Solution(NamedTuple):
    """One fitted plane, and how its solver ended."""

    weights: np.ndarray
    bias: float
    iterations: int
    converged: bool


class PairwiseMachine(MatrixMachine):
    """A matrix machine in which each pair of classes votes.

    `coef_` and `intercept_` have an entry for each pair of classes: (0, 1), (0, 2), ...

    In a pair, the later class is the positive one.
    """

    intercept_: np.ndarray

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes_)), 2))

    def _keep(self, solutions: list[Solution]) -> None:
        self.coef_, self.intercept_, self.n_iter_, self.converged_ = map(
            np.array, zip(*solutions, strict=True)
        )

    def _margins(self, matrices: np.ndarray) -> np.ndarray:
        return inner_products(matrices, self.coef_) + self.intercept_

    def _decide(self, matrices: np.ndarray) -> np.ndarray:
        margins = self._margins(matrices)
        if len(self.classes_) == 2:
            return margins[:, 0]
        negative, positive = np.eye(len(self.classes_))[np.transpose(self._pairs())]
        votes = (margins > 0) @ positive + (margins <= 0) @ negative
        summed = margins @ (positive - negative)
        # Within a third of a vote, so the margins break ties and nothing else.
        return votes + summed / (3 * (np.abs(summed) + 1))


class ParallelPlaneMachine(PairwiseMachine):
    """One plane <W, X> + b = 0 between the two classes of each pair."""

    n_jobs: int | None = None  # threads gain only where a pair is slow

    def _fit(self, matrices: np.ndarray, labels: np.ndarray) -> None:
        def solve(pair: tuple[int, int]) -> Solution:
            members = np.isin(labels, pair)
            return self._separate(
                matrices[members], np.where(labels[members] == pair[1], 1.0, -1.0)
            )

        self._keep(Parallel(self.n_jobs, require="sharedmem")(map(delayed(solve), self._pairs())))

    @abstractmethod
    def _separate(self, matrices: np.ndarray, signs: np.ndarray) -> Solution: ...
