"""MATLAB files up to version 7."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io

from spallbench.errors import InputError


def variable_names(path: Path) -> list[str]:
    return [name for name, _, _ in _parse(io.whosmat, path)]


def read_vectors(path: Path, names: Sequence[str]) -> list[np.ndarray]:
    # Every variable is parsed, so that a cut anywhere in the file is noticed.
    variables = _parse(io.loadmat, path)
    vectors = []
    for name in names:
        if name not in variables:
            raise InputError(
                f"{path} has no variable {name}. Choose other data.channels, or replace the "
                "file if it is truncated."
            )
        vector = variables[name]
        if vector.dtype.kind not in "fiu" or vector.size not in (0, max(vector.shape)):
            raise InputError(f"{name} in {path} is not one column of numbers. Replace the file.")
        vectors.append(vector.ravel())
    return vectors


def _parse(parser: Callable[..., Any], path: Path) -> Any:
    with path.open("rb") as file:
        try:
            return parser(file)
        except NotImplementedError as error:
            raise InputError(f"{path} is a MAT v7.3 file. Save it again with -v7.") from error
        except Exception as error:  # scipy raises many types for damaged files
            cause = "truncated or not a MAT file" if path.stat().st_size else "empty"
            raise InputError(f"{path} is {cause}. Download it again, or remove it.") from error
