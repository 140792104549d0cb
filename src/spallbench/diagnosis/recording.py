"""The signal to diagnose, from a file or an array."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spallbench.datasets.formats.any_file import Options, read_signals
from spallbench.datasets.formats.columns import columns_of
from spallbench.datasets.reader import ONLY_CHANNEL, Signals
from spallbench.errors import InputError, NoSuchChannel, listed

MOST_FILE_BYTES = 10**9
MOST_SAMPLES = 10**8  # in a channel
_OPTIONS = Options(channels="--channel", fs="--fs", joiner=" ")


class Measurement(NamedTuple):
    """A recording's finite samples, with its rate and how it was read."""

    samples: np.ndarray  # (channels, length)
    fs: float
    fs_source: str
    channels: list[str]
    notes: list[str]


def from_file(
    path: Path, chosen: Sequence[str], trained_on: Sequence[str], fs: float | None
) -> Measurement:
    """The measurement in a file's `chosen` channels.

    Without any, it takes those that the model was `trained_on`, or the file's only one.
    """
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    if (size := path.stat().st_size) > MOST_FILE_BYTES:
        raise InputError(
            f"{path} has {size / 1e9:.1f} GB; the limit is {MOST_FILE_BYTES / 1e9:g} GB. Cut out "
            "a part: ten seconds are plenty at usual speeds."
        )
    if chosen and len(chosen) != len(trained_on):
        raise InputError(
            f"The model was trained on {listed(trained_on)}. Give --channel once for each."
        )
    if not chosen and len(trained_on) == 1:
        if trained_on[0] != ONLY_CHANNEL:
            with suppress(NoSuchChannel):
                return _checked(read_signals(path, trained_on, fs, _OPTIONS), path)
        chosen = [ONLY_CHANNEL]
    return _checked(read_signals(path, chosen or trained_on, fs, _OPTIONS), path)


def from_array(values: ArrayLike, channels: int, fs: float | None) -> Measurement:
    """The measurement in an array, which must have so many `channels`."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError("The channels differ in length. Cut them to one.") from error
    vectors = [column.values for column in columns_of(array)]
    if len(vectors) != channels:
        raise InputError(
            f"The model takes real numbers in {channels} channel(s), not an array of "
            f"{array.dtype} with the shape {array.shape}."
        )
    if not fs:
        raise InputError("An array has no sampling rate. Give it with fs=HZ.")
    return _checked(Signals(vectors, fs, fs_source="fs="), "The array")


def _checked(signals: Signals, source: object) -> Measurement:
    lengths, fs = {len(vector) for vector in signals.vectors}, signals.fs
    if len(lengths) > 1:
        raise InputError(f"The channels of {source} differ in length. Replace the file.")
    if not max(lengths):
        raise InputError(f"{source} has no samples. Check how it was cut.")
    if max(lengths) > MOST_SAMPLES:
        raise InputError(f"{source} has over {MOST_SAMPLES:,} samples. Cut out a part.")
    if not fs or not 1 <= fs <= 1e8:
        raise InputError(f"{source} has a rate of {fs} Hz. Give its true rate with --fs.")
    with np.errstate(over="ignore"):
        samples = np.array(signals.vectors, np.float32)
    if (bad := np.flatnonzero(~np.isfinite(samples).all(axis=0))).size:
        raise InputError(
            f"{source} has {bad.size:,} NaN or infinite samples, the first at sample "
            f"{bad[0] + 1:,}. Cut them out, or record again."
        )
    names = list(signals.names) or [str(number + 1) for number in range(len(samples))]
    notes = [signals.note] if signals.note else []
    return Measurement(samples, float(fs), signals.fs_source or "the file", names, notes)
