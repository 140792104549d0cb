"""The multiclass support matrix machine (Zheng, Zhu, Qin and Heng 2018)."""

import numpy as np

from spallbench.models.matrix_machines.admm import minimise
from spallbench.models.matrix_machines.machine import MatrixMachine, inner_products
from spallbench.models.matrix_machines.shrinkage import shrink_singular_values
from spallbench.models.matrix_machines.sweeps import crammer_singer


class MSMM(MatrixMachine):
    """The multiclass support matrix machine (Zheng et al. 2018).

    One W_c for each class, and no bias. It minimises

        sum_c (|W_c|_F^2 / 2 + tau |W_c|_*) + C sum_i max_c ([c != y_i] + <W_c - W_y_i, X_i>).

    C weighs each sample, as in SMM; the original's C is n times this one.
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

    def _fit(self, matrices: np.ndarray, labels: np.ndarray) -> None:
        step = _MulticlassStep(matrices, labels, self.C, self.tol / 10)
        penalties = [(shrink_singular_values, self.tau)]
        found = minimise(step, 1, penalties, self.rho, self.tol, self.max_iter)
        self.coef_ = found.copies[0]
        self.n_iter_, self.converged_ = np.array([found.iterations]), np.array([found.converged])

    def _decide(self, matrices: np.ndarray) -> np.ndarray:
        scores = inner_products(matrices, self.coef_)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores


class _MulticlassStep:
    def __init__(self, matrices: np.ndarray, labels: np.ndarray, C: float, tol: float) -> None:
        # The compiled sweep takes no read-only array, such as GridSearchCV's memory maps.
        self.rows = np.require(matrices.reshape(len(matrices), -1), requirements="W")
        self.labels, self.C, self.tol = labels.astype(np.int64), C, tol
        self.shape: tuple[int, ...] = (labels.max() + 1, *matrices.shape[1:])
        self.duals, self.converged = np.zeros((len(labels), self.shape[0])), False

    def __call__(self, centre: np.ndarray, stiffness: float) -> np.ndarray:
        weights = centre.reshape(len(centre), -1) + self.duals.T @ self.rows / stiffness
        self.converged = crammer_singer(
            self.rows, self.labels, weights, self.duals, stiffness, self.C, self.tol
        )
        return weights.reshape(self.shape)
