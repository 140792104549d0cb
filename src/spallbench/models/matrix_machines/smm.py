"""The support matrix machine (Luo, Xie, Zhang and Li 2015)."""

import numpy as np

from spallbench.models.matrix_machines.admm import minimise
from spallbench.models.matrix_machines.hinge import HingeStep
from spallbench.models.matrix_machines.pairwise import ParallelPlaneMachine, Solution
from spallbench.models.matrix_machines.shrinkage import shrink_singular_values


class SMM(ParallelPlaneMachine):
    """The support matrix machine (Luo et al. 2015).

    It minimises |W|_F^2 / 2 + tau |W|_* + C sum hinge. With tau = 0 it is a linear SVM. `rho` is
    the ADMM penalty.
    """

    def __init__(
        self,
        C: float = 10.0,
        tau: float = 0.1,
        rho: float = 1.0,
        tol: float = 1e-4,
        max_iter: int = 500,
    ) -> None:
        self.C, self.tau, self.rho, self.tol, self.max_iter = C, tau, rho, tol, max_iter

    def _separate(self, matrices: np.ndarray, signs: np.ndarray) -> Solution:
        hinge = HingeStep(matrices, signs, self.C, self.tol / 100)
        penalties = [(shrink_singular_values, self.tau)]
        found = minimise(hinge, 1, penalties, self.rho, self.tol, self.max_iter)
        return Solution(found.copies[0], hinge.bias, found.iterations, found.converged)
