"""MATLAB files, v7.3 included."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from spallbench.datasets.formats.columns import Column, columns_of
from spallbench.errors import InputError

_RATE = re.compile(r"fs|sr|sampl(e|ing)_?(rate|freq(uency)?)", re.IGNORECASE)
_SHORTEST_SIGNAL = 32  # shorter vectors are settings


def variable_names(path: Path) -> list[str]:
    from scipy import io

    if _is_hdf5(path):
        return list(variables(path))
    return [name for name, _, _ in _parse(io.whosmat, path)]


def variables(path: Path) -> dict[str, np.ndarray]:
    """The numeric arrays; a struct's fields are named `struct.field`."""
    from scipy import io

    if _is_hdf5(path):
        return _parse(_read_hdf5, path)
    return dict(_flatten(_parse(lambda file: io.loadmat(file, simplify_cells=True), path)))


def read_vectors(path: Path, names: Sequence[str]) -> list[np.ndarray]:
    arrays = variables(path)
    for name in names:
        if name not in arrays or arrays[name].ndim > 1:
            raise InputError(
                f"{path} has no vector {name}. Choose other data.channels, or replace the "
                "file if it is truncated."
            )
    return [arrays[name].ravel() for name in names]


def read_columns(path: Path) -> list[Column]:
    arrays = variables(path)
    rates = {
        float(array.item())
        for name, array in arrays.items()
        if array.size == 1 and _RATE.fullmatch(name.rpartition(".")[2])
    }
    fs = rates.pop() if len(rates) == 1 else None
    return [
        column
        for name, array in arrays.items()
        for column in columns_of(array, name, fs)
        if len(column.values) >= _SHORTEST_SIGNAL
    ]


def _is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(520)
    return b"\x89HDF" in (head[:4], head[512:516])


def _flatten(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif not name.startswith("__") and not isinstance(value, list):
            array = np.asarray(value)
            if array.dtype.kind in "fiu":
                yield prefix + name, array


def _read_hdf5(file: Any) -> dict[str, np.ndarray]:
    import h5py

    arrays = {}

    def keep(name: str, item: Any) -> None:
        is_number = isinstance(item, h5py.Dataset) and item.dtype.kind in "fiu"
        if is_number and name[0] != "#" and item.attrs.get("MATLAB_class") not in (b"char", "char"):
            arrays[name.replace("/", ".")] = np.squeeze(item[()]).T

    with h5py.File(file, "r") as content:
        content.visititems(keep)
    return arrays


def _parse(parser: Callable[[Any], Any], path: Path) -> Any:
    with path.open("rb") as file:
        try:
            return parser(file)
        except Exception as error:  # the libraries raise many types for damaged files
            cause = "truncated or not a MAT file" if path.stat().st_size else "empty"
            raise InputError(f"{path} is {cause}. Replace it, or remove it.") from error
