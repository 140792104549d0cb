"""What every file format is reduced to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Column(NamedTuple):
    name: str
    values: np.ndarray
    fs: float | None = None  # if the file states it
    fs_error: float = 0.0  # relative, where the file rounds coarsely
    number: int | None = None  # its place in a table, counted from 1, text columns included


def columns_of(array: np.ndarray, name: str = "", fs: float | None = None) -> Iterator[Column]:
    """The vectors in an array of real numbers, whose longer axis is time."""
    array = array.squeeze()
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        return
    if array.ndim == 1:
        yield Column(name or "1", array, fs)
        return
    for number, vector in enumerate(array.T if len(array) > len(array.T) else array, start=1):
        yield Column(f"{name}.{number}".lstrip("."), vector, fs)


def tidy_rate(fs: float, uncertainty: float) -> float:
    """The roundest rate within a relative `uncertainty`: a step of 8.33333e-05 s means 12 kHz."""
    tolerance = fs * min(max(uncertainty, 1e-5), 1e-3)
    return next(r for digits in range(9) if abs((r := float(f"{fs:.{digits}e}")) - fs) <= tolerance)
