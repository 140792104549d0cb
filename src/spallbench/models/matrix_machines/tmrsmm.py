"""The twin multiple rank support matrix machine (Gao et al.)."""

import numpy as np

from spallbench.models.matrix_machines.mrmltsmm import MRMLTSMM


class TMRSMM(MRMLTSMM):
    """A twin matrix machine on matrices that are truncated to `rank`.

    Reconstructed from one sentence: MRMLTSMM, barely regularised, on truncated SVDs.
    """

    def __init__(
        self,
        rank: int = 5,
        C1: float = 0.1,
        C2: float = 0.1,
        C3: float = 1e-4,
        C4: float = 1e-4,
        omega: float = 1.0,
        tol: float = 1e-3,
        max_iter: int = 100,
    ) -> None:
        super().__init__(rank, C1, C2, C3, C4, omega, tol, max_iter)

    def _prepare(self, matrices: np.ndarray) -> np.ndarray:
        left, values, right = np.linalg.svd(matrices, full_matrices=False)
        values[:, self.rank :] = 0
        return (left * values[:, None, :]) @ right
