"""The sparse support matrix machine (Zheng, Zhu, Qin, Chen and Heng 2018)."""

import numpy as np

from spallbench.models.matrix_machines.admm import Penalty, minimise
from spallbench.models.matrix_machines.hinge import HingeStep
from spallbench.models.matrix_machines.pairwise import ParallelPlaneMachine, Solution
from spallbench.models.matrix_machines.shrinkage import shrink_entries, shrink_singular_values


class SSMM(ParallelPlaneMachine):
    """The sparse support matrix machine (Zheng et al. 2018).

    It minimises gamma |W|_1 + tau |W|_* + sum hinge, with the exact hinge. `rho` is the ADMM
    penalty.
    """

    def __init__(
        self,
        gamma: float = 0.001,
        tau: float = 0.1,
        rho: float = 0.05,
        tol: float = 1e-4,
        max_iter: int = 2000,
    ) -> None:
        self.gamma, self.tau, self.rho, self.tol, self.max_iter = gamma, tau, rho, tol, max_iter

    def _separate(self, matrices: np.ndarray, signs: np.ndarray) -> Solution:
        hinge = HingeStep(matrices, signs, 1.0, self.tol / 100)
        penalties: list[Penalty] = [
            (shrink_singular_values, self.tau),
            (shrink_entries, self.gamma),
        ]
        found = minimise(hinge, 0, penalties, self.rho, self.tol, self.max_iter)
        return Solution(found.weights, hinge.bias, found.iterations, found.converged)
