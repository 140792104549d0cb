"""The hinge-loss step of SMM, SSMM and RSMM: a linear SVM around a centre, solved by SMO."""

import numpy as np
from numba import njit

_WORKING_SET = 768  # samples; only their Gram matrix is held, so memory is linear in the rest
_MAX_WORKING_SETS = 200
_MAX_SMO_STEPS = 100_000


class HingeStep:
    """Minimises (stiffness / 2) |W - centre|^2 + C sum max(0, 1 - y (<W, X> + b)).

    Each call starts from the last one's `pulls`, the dual variables times the signs y.
    """

    def __init__(
        self,
        matrices: np.ndarray,
        signs: np.ndarray,
        C: float,
        tol: float,
        pulls: np.ndarray | None = None,
    ) -> None:
        self.rows, self.shape = matrices.reshape(len(matrices), -1), matrices.shape[1:]
        self.signs, self.tol, self.bias, self.converged = signs, tol, 0.0, False
        self.lowest, self.highest = np.minimum(C * signs, 0), np.maximum(C * signs, 0)
        self.pulls = np.zeros(len(signs)) if pulls is None else pulls
        self._pulled = self.pulls @ self.rows
        self._working = np.empty(0, int)

    def __call__(self, centre: np.ndarray, stiffness: float) -> np.ndarray:
        stalled = False
        for _ in range(_MAX_WORKING_SETS):
            weights = centre.ravel() + self._pulled / stiffness
            # The bias that would put each sample exactly on its margin.
            wanted = self.signs - self.rows @ weights
            can_rise = np.where(self.pulls < self.highest, wanted, -np.inf)
            can_fall = np.where(self.pulls > self.lowest, wanted, np.inf)
            top, bottom = can_rise.argmax(), can_fall.argmin()
            self.converged = bool(wanted[top] - wanted[bottom] < self.tol)
            if self.converged:
                break
            if top not in self._working or bottom not in self._working:
                self._choose_working_set(can_rise, can_fall)
            if stalled:
                break
            stalled = not self._improve(wanted, stiffness)
        self.bias = (wanted[top] + wanted[bottom]) / 2
        return weights.reshape(self.shape)

    def _choose_working_set(self, can_rise: np.ndarray, can_fall: np.ndarray) -> None:
        """Those that are furthest from optimal in each direction, or nearest to becoming so."""
        half = _WORKING_SET // 2
        self._working = np.union1d(np.argsort(-can_rise)[:half], np.argsort(can_fall)[:half])
        if len(self.rows) <= _WORKING_SET:
            self._working = np.arange(len(self.rows))
        self._working_rows = self.rows[self._working]
        self._gram = self._working_rows @ self._working_rows.T

    def _improve(self, wanted: np.ndarray, stiffness: float) -> bool:
        chosen = self._working
        pulls, bounds = self.pulls[chosen], (self.lowest[chosen], self.highest[chosen])
        solved = _smo(self._gram, stiffness, wanted[chosen], pulls, *bounds, self.tol / 2)
        self._pulled += (pulls - self.pulls[chosen]) @ self._working_rows
        self.pulls[chosen] = pulls
        return solved


# With a signature, numba compiles on import, or loads its cache, and no fit is timed with that.
@njit("b1(f8[:, ::1], f8, f8[::1], f8[::1], f8[::1], f8[::1], f8)", cache=True, nogil=True)
def _smo(
    gram: np.ndarray,
    stiffness: float,
    wanted: np.ndarray,
    pulls: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    tol: float,
) -> bool:
    """Moves pull from one sample to another; the second is chosen for the largest gain."""
    count, diagonal = len(pulls), np.diag(gram)
    for _ in range(_MAX_SMO_STEPS):
        i, top = -1, -np.inf
        for k in range(count):
            if wanted[k] > top and pulls[k] < highest[k]:
                i, top = k, wanted[k]
        j, best_gain, widest, step = -1, 0.0, 0.0, 0.0
        for k in range(count):
            gap = top - wanted[k]
            if gap > 0 and pulls[k] > lowest[k]:
                widest = max(widest, gap)
                curvature = max(diagonal[i] + diagonal[k] - 2 * gram[i, k], 1e-12)
                if gap * gap > best_gain * curvature:
                    j, best_gain, step = k, gap * gap / curvature, stiffness * gap / curvature
        if widest < tol:
            return True
        room_i, room_j = highest[i] - pulls[i], pulls[j] - lowest[j]
        step = min(step, room_i, room_j)
        pulls[i] = highest[i] if step == room_i else pulls[i] + step
        pulls[j] = lowest[j] if step == room_j else pulls[j] - step
        shift = step / stiffness
        for k in range(count):
            wanted[k] -= shift * (gram[i, k] - gram[j, k])
    return False
