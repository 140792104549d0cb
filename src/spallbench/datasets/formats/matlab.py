"""MATLAB files, v7.3 included."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from spallbench.datasets.formats.columns import Column, columns_of
from spallbench.datasets.formats.rates import Rate, inferred
from spallbench.errors import InputError, unreadable

_RATE = re.compile(r"fs|sr|sampl(e|ing)_?(rate|freq(uency)?)", re.IGNORECASE)
_MOST_RPM = 3600
_SHORTEST_SIGNAL = 32  # shorter vectors are settings


def variable_names(path: Path) -> list[str]:
    """The names of a MAT file's variables. Before v7.3, no samples are read for them."""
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
    """The vectors with these names in a MAT file."""
    arrays = variables(path)
    for name in names:
        if name not in arrays or arrays[name].ndim > 1:
            raise InputError(
                f"{path} has no vector {name}. Choose other data.channels, or replace the "
                "file if it is truncated."
            )
    return [arrays[name].ravel() for name in names]


def read_columns(path: Path) -> list[Column]:
    """The long vectors of a MAT file, as columns."""
    return variables_as_columns(variables(path))


def variables_as_columns(arrays: dict[str, np.ndarray]) -> list[Column]:
    """The long vectors among named arrays. Each takes the rate that is stated nearest to it."""
    rates = {
        name: float(array.item())
        for name, array in arrays.items()
        if array.size == 1 and array.dtype.kind in "fiu" and _RATE.fullmatch(name.split(".")[-1])
    }
    return [
        column
        for name, array in arrays.items()
        for column in columns_of(array, name, _nearest_rate(name, rates))
        if len(column.values) >= _SHORTEST_SIGNAL
    ]


def _nearest_rate(name: str, rates: dict[str, float]) -> Rate | None:
    def shared_structs(other: str) -> int:
        pairs = zip(name.split(".")[:-1], other.split(".")[:-1], strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    depth = max(map(shared_structs, rates), default=0)
    # `fs` also stands for the shaft's frequency or speed, so its meaning is a guess.
    found = [
        inferred(fs, f"its variable {other}", math.inf if fs <= _MOST_RPM else 0, guessed=True)
        for other, fs in rates.items()
        if shared_structs(other) == depth
    ]
    usable = {rate.fs: rate for rate in found if rate.fs}
    if len(usable) > 1:
        return Rate(None, "its variables", doubt="its variables state several rates")
    return next(iter([*usable.values(), *found]), None)


def _is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(520)
    return b"\x89HDF" in (head[:4], head[512:516])


def _flatten(value: Any, name: str = "") -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, dict):
        for field, inner in value.items():
            if not field.startswith("__"):
                yield from _flatten(inner, f"{name}.{field}".lstrip("."))
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for number, item in enumerate(value if np.iterable(value) else [], start=1):
            yield from _element(item, name, number)
    elif (array := np.asarray(value)).dtype.kind in "fiuc":
        yield name, array


def _element(item: Any, owner: str, number: int) -> Iterator[tuple[str, np.ndarray]]:
    """Of a cell or struct array. One with a `Name` goes by it, and so does its only vector."""
    fields = {key.lower(): value for key, value in item.items()} if isinstance(item, dict) else {}
    title = fields.get("name")
    name = f"{owner}.{title if isinstance(title, str) and title else number}"
    arrays = list(_flatten(item, name))
    vectors = [array_name for array_name, array in arrays if array.size >= _SHORTEST_SIGNAL]
    has_rate = any(_RATE.fullmatch(key) for key in fields)
    for array_name, array in arrays:
        yield name if vectors == [array_name] and not has_rate else array_name, array


def _read_hdf5(file: Any) -> dict[str, np.ndarray]:
    import h5py

    arrays = {}

    def keep(name: str, item: Any) -> None:
        is_number = isinstance(item, h5py.Dataset) and item.dtype.kind in "fiu"
        if is_number and name[0] != "#" and item.attrs.get("MATLAB_class") not in (b"char", "char"):
            arrays[name.replace("/", ".")] = np.squeeze(item[()]).T
        elif isinstance(item, h5py.Dataset) and h5py.check_ref_dtype(item.dtype) and name[0] != "#":
            for number, reference in enumerate(item[()].ravel(), start=1):  # a cell or struct array
                keep(f"{name}/{number}", content[reference])

    with h5py.File(file, "r") as content:
        content.visititems(keep)
    return arrays


def _parse(parser: Callable[[Any], Any], path: Path) -> Any:
    with path.open("rb") as file:
        try:
            return parser(file)
        except MemoryError:
            raise
        except Exception as error:  # the libraries raise many types for what they cannot parse
            raise unreadable(path) from error
