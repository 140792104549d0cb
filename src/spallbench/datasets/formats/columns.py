"""What every file format is reduced to."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spallbench.datasets.formats.rates import Rate

CLOCK = "time (s)"
SPECTRUM = "a spectrum; export the time signal instead"


class Column(NamedTuple):
    """One series of a file. What is wrong with it matters only once it is chosen."""

    name: str
    values: np.ndarray
    rate: Rate | None = None  # if the file states it
    number: int | None = None  # its place in a table, counted from 1, text columns included
    problem: str | None = None  # the whole message
    note: str | None = None  # what the user should know about how it was read
    words: tuple[str, ...] = ()  # of a text column, whose values index them
    left_out: str | None = None  # why it is no waveform, in a few words
    full_scale: int | None = None  # of a converter's integers


def columns_of(array: np.ndarray, name: str = "", rate: Rate | None = None) -> Iterator[Column]:
    """The vectors in an array of real numbers, whose longer axis is time."""
    array = array.squeeze()
    if array.dtype.kind == "c" and array.ndim:
        yield Column(name or "1", array.ravel(), left_out="complex numbers, as of a spectrum")
    elif array.dtype.kind not in "fiu" or not array.ndim:
        return
    elif array.ndim == 1:
        yield Column(name or "1", array, rate)
    elif array.ndim == 2:
        for number, vector in enumerate(array.T if len(array) > len(array.T) else array, start=1):
            yield Column(f"{name}.{number}".lstrip("."), vector, rate)
    else:
        shape = " x ".join(map(str, array.shape))
        reason = f"an array of {shape}; save each recording as a vector, or as samples x channels"
        yield Column(name or "1", array.ravel("K"), left_out=reason)


def folded(name: str) -> str:
    """A name without letter case, full-width brackets or superscripts, for comparing."""
    return unicodedata.normalize("NFKC", name).casefold().strip()
