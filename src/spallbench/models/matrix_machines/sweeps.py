"""Dual coordinate descent, compiled: SOR for the twin machines, and MSMM's sweeps over rows.

Both visit the samples in a shuffled but fixed order, which converges far sooner than their own,
and between full sweeps they visit only those that moved.
"""

from typing import Any

import numpy as np
from numba import njit

MAX_SWEEPS = 2000
# Reordering sums lets the compiler vectorise inner products.
_COMPILED: dict[str, Any] = {"cache": True, "nogil": True, "fastmath": {"reassoc", "contract"}}


@njit(inline="always")
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for k in range(len(one)):
        total += one[k] * other[k]
    return total


@njit(inline="always")
def _add(target: np.ndarray, factor: float, row: np.ndarray) -> None:
    for k in range(len(row)):
        target[k] += factor * row[k]


@njit(inline="always")
def _draw(order: np.ndarray, place: int, count: int, visits: int) -> int:
    """Swap a pseudo-random one of `order[place:count]` into `place`, and return it."""
    mixed = (visits * 0x5BD1E995) & 0xFFFFFFFF
    mixed = ((mixed ^ (mixed >> 15)) * 0x5BD1E995) & 0xFFFFFFFF
    other = place + (mixed * (count - place) >> 32)
    order[place], order[other] = order[other], order[place]
    return order[place]


@njit(**_COMPILED)
def _solve_free_duals(rows: np.ndarray, u: np.ndarray, duals: np.ndarray, C: float) -> None:
    """Conjugate gradients on the duals inside their bounds, until one reaches a bound.

    Rows of one class are much alike, and SOR alone then takes hundreds of sweeps.
    """
    free, count = np.empty(len(duals), np.int64), 0
    for i in range(len(duals)):
        if 0 < duals[i] < C:
            free[count], count = i, count + 1
    residual, direction, shift = np.empty(count), np.zeros(count), np.empty(len(u))
    earlier = 1.0
    for _ in range(min(count, len(u)) + 2):
        for k in range(count):
            residual[k] = 1 + _dot(rows[free[k]], u)
        size, room = _dot(residual, residual), np.inf
        if size < 1e-22:
            return
        shift[:] = 0
        for k in range(count):
            direction[k] = residual[k] + size / earlier * direction[k]
            _add(shift, direction[k], rows[free[k]])
            if direction[k]:
                room = min(room, (C * (direction[k] > 0) - duals[free[k]]) / direction[k])
        step, earlier = min(size / max(_dot(shift, shift), 1e-300), room), size
        for k in range(count):
            duals[free[k]] += step * direction[k]
        _add(u, -step, shift)
        if step == room:
            return


@njit("b1(f8[:, ::1], f8[::1], f8[::1], f8, f8, f8)", **_COMPILED)
def sor(
    rows: np.ndarray, u: np.ndarray, duals: np.ndarray, C: float, omega: float, tol: float
) -> bool:
    """Minimise |u - u0|^2 / 2 + C sum max(0, 1 + row . u) in place, where u = u0 - duals @ rows."""
    total = len(rows)
    curvature, order = np.empty(total), np.arange(total)
    for i in range(total):
        curvature[i] = max(_dot(rows[i], rows[i]), 1e-300)
    count, visits, goal = total, 0, tol
    while visits < MAX_SWEEPS * total:
        largest, moved = 0.0, 0
        for place in range(count):
            i = _draw(order, place, count, visits + place)
            new = min(max(duals[i] + omega * (1 + _dot(rows[i], u)) / curvature[i], 0.0), C)
            if new != duals[i]:
                _add(u, duals[i] - new, rows[i])
                largest = max(largest, curvature[i] * abs(new - duals[i]))
                duals[i] = new
                order[place], order[moved] = order[moved], i
                moved += 1
        visits += count
        if count == total:
            if largest < tol:
                return True
            goal = max(tol, largest / 30)
        count = moved if largest >= goal else total
        _solve_free_duals(rows, u, duals, C)
    return False


@njit(cache=True, nogil=True)
def _simplex_level(values: np.ndarray, total: float) -> float:
    """The level above which `values` sum to `total`."""
    level, above = -np.inf, -1
    while True:
        summed, count = 0.0, 0
        for value in values:
            if value > level:
                summed, count = summed + value, count + 1
        if count == above or count == 0:
            return level
        level, above = max(level, (summed - total) / count), count


@njit("b1(f8[:, ::1], i8[::1], f8[:, ::1], f8[:, ::1], f8, f8, f8)", **_COMPILED)
def crammer_singer(
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    duals: np.ndarray,
    stiffness: float,
    C: float,
    tol: float,
) -> bool:
    """Minimise MSMM's loss in place, where weights = centre + duals.T @ rows / stiffness."""
    total, classes = duals.shape
    curvature, order, values = np.empty(total), np.arange(total), np.empty(classes)
    for i in range(total):
        curvature[i] = max(_dot(rows[i], rows[i]) / stiffness, 1e-12)
    count, visits, goal = total, 0, tol
    while visits < MAX_SWEEPS * total:
        largest, moved = 0.0, 0
        for place in range(count):
            i = _draw(order, place, count, visits + place)
            for c in range(classes):
                true = c == labels[i]
                values[c] = (
                    C * true - duals[i, c] + (_dot(weights[c], rows[i]) + 1 - true) / curvature[i]
                )
            level, change = _simplex_level(values, C), 0.0
            for c in range(classes):
                step = C * (c == labels[i]) - max(values[c] - level, 0.0) - duals[i, c]
                if abs(step) > 1e-12 * C:
                    _add(weights[c], step / stiffness, rows[i])
                    duals[i, c] += step
                    change = max(change, curvature[i] * abs(step))
            if change:
                largest = max(largest, change)
                order[place], order[moved] = order[moved], i
                moved += 1
        visits += count
        if count == total:
            if largest < tol:
                return True
            goal = max(tol, largest / 30)
        count = moved if largest >= goal else total
    return False
