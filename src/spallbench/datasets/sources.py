"""Reading or simulating recordings, and caching them at their own rate."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spallbench.datasets.cache import Cache
from spallbench.datasets.reader import ANY_CHANNEL, ONLY_CHANNEL, Reader, Recording, Sensor, Signals
from spallbench.datasets.simulator import simulate
from spallbench.digests import PACKAGE, bytes_digest, digest, source_digest
from spallbench.errors import ConstantSignal, InputError, listed
from spallbench.settings import DataSettings

MAX_FILE_BYTES = 2 * 10**9
_CONSTANT = "is constant, as from a dead sensor"


class Entry(NamedTuple):
    """A recording's channels in the cache, as they were read."""

    key: str
    fs: float
    length: int
    digests: list[str]  # by channel
    levels: list[float]  # RMS, by channel
    note: str | None


class Source:
    def __init__(self, reader: Reader, data: DataSettings) -> None:
        self.reader, self.data, self.cache = reader, data, Cache()
        self.channels = data.channels or list(reader.sensors)[:1] or [ONLY_CHANNEL]
        self.recipe = digest(
            [
                source_digest([PACKAGE / "datasets", PACKAGE / "dsp"], [type(reader)]),
                _library_versions(),
                [data.target, data.model_extra, self.channels],
            ]
        )

    def entry(self, recording: Recording) -> Entry:
        if self.data.simulated:
            content: object = [self.data.simulation.model_dump(), repr(recording)]
        else:
            content = [self.cache.file_digest(path) for path in self._files(recording)]
        key = digest([self.recipe, recording.name, recording.fs, recording.address, content])
        facts = self.cache.facts(key) or self._read_and_store(key, recording)
        return Entry(
            key, facts["fs"], facts["length"], facts["digests"], facts["levels"], facts["note"]
        )

    def sensor(self, recording: Recording, channel: str) -> Sensor:
        own = recording.sensors
        only = next(iter(own.values())) if channel == ONLY_CHANNEL and len(own) == 1 else None
        return (
            own.get(channel)
            or own.get(ANY_CHANNEL)
            or only
            or self.reader.sensors.get(channel, Sensor())
        )

    def origin(self, recording: Recording, channels: Sequence[str] = ()) -> str:
        """What to call the recording in a message."""
        if self.data.simulated or recording.address:
            return recording.name
        return listed(dict.fromkeys(recording.path(c) for c in channels or self.channels))

    def _files(self, recording: Recording) -> list[Path]:
        files = {recording.path(channel): channel for channel in self.channels}
        for path, channel in files.items():
            if not path.is_file():
                raise InputError(
                    f"{path} is missing; it holds the channel {channel}. "
                    "Restore it, or choose other data.channels."
                )
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(
                    f"{path} is above the limit of {MAX_FILE_BYTES / 1e9:g} GB. Cut it into parts."
                )
        return list(files)

    def _read_and_store(self, key: str, recording: Recording) -> dict:
        if self.data.simulated:
            sensors, settings = {**self.reader.sensors, **recording.sensors}, self.data.simulation
            signals = Signals(
                simulate(recording, sensors, self.channels, settings.seconds, settings.seed)
            )
        else:
            signals = self.reader.read(recording, self.channels)
        with np.errstate(over="ignore"):
            vectors = [np.ascontiguousarray(vector, dtype=np.float32) for vector in signals.vectors]
        for channel, vector in zip(self.channels, vectors, strict=True):
            if problem := _problem(vector, max(map(len, vectors))):
                subject = "The signal" if channel == ONLY_CHANNEL else f"Channel {channel}"
                all_dead = problem == _CONSTANT and not any(v.size and np.ptp(v) for v in vectors)
                raise (ConstantSignal if all_dead else InputError)(
                    f"{subject} of {self.origin(recording, [channel])} {problem}. "
                    "Replace the file, or remove the recording."
                )
        fs = signals.fs or recording.fs
        if not fs or not 1 <= fs <= 1e8:
            raise InputError(f"{self.origin(recording)} has a rate of {fs} Hz. Give its true rate.")
        facts = {
            "fs": float(fs),
            "length": len(vectors[0]),
            "digests": [bytes_digest(vector.data) for vector in vectors],
            "levels": [float(vector.std(dtype=np.float64)) for vector in vectors],
            "note": signals.note,
        }
        return self.cache.store(key, vectors, facts)


@cache
def _library_versions() -> list[str]:
    return [version(library) for library in ("numpy", "scipy", "polars")]


def _problem(vector: np.ndarray, longest: int) -> str | None:
    if len(vector) < 2:
        return "is empty" if len(vector) == 0 else "has a single sample"
    if len(vector) < longest:
        return f"is truncated: it has {len(vector):,} samples, and another channel {longest:,}"
    if (bad := np.flatnonzero(~np.isfinite(vector))).size:
        return f"has {bad.size:,} NaN or infinite samples, the first at sample {bad[0] + 1:,}"
    if vector.min() == vector.max():
        return _CONSTANT
    return None
