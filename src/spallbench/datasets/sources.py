"""Where a task's samples come from: the user's files, or the simulator."""

import hashlib
import os
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import platformdirs

from spallbench.datasets.cache import Cache, Entry
from spallbench.datasets.reader import Reader, Recording
from spallbench.datasets.simulator import simulate
from spallbench.digests import PACKAGE, digest, source_digest
from spallbench.dsp.resampling import to_common_rate
from spallbench.errors import InputError, listed
from spallbench.settings import DataSettings


def data_root(reader: Reader, data: DataSettings) -> Path:
    home = os.environ.get("SPALLBENCH_DATA") or platformdirs.user_data_path("spallbench")
    return Path(data.root or Path(home, reader.folder)).expanduser().resolve()


class Source:
    """Reads or simulates recordings, checks them, and caches them at the rate `fs`."""

    def __init__(self, reader: Reader, data: DataSettings, fs: float, cache: Cache) -> None:
        self.reader, self.data, self.fs, self.cache = reader, data, fs, cache
        self.recipe = [
            source_digest([PACKAGE / "datasets", PACKAGE / "dsp"], [type(reader)]),
            [version(library) for library in ("numpy", "scipy", "polars")],
            data.reader.model_dump(),
            data.channels,
            fs,
        ]

    def entry(self, recording: Recording) -> Entry:
        if self.data.simulated:
            content: object = self.data.simulation.model_dump()
        else:
            content = [self.cache.file_digest(path) for path in self._files(recording)]
        key = digest([self.recipe, asdict(replace(recording, files={})), content])
        return self.cache.recording(key, lambda: self._prepare(recording))

    def origin(self, recording: Recording) -> str:
        """What to call the recording in a message."""
        return recording.name if self.data.simulated else listed(self._files(recording))

    def _files(self, recording: Recording) -> list[Path]:
        for channel in self.data.channels:
            if not recording.files[channel].is_file():
                raise InputError(
                    f"{recording.files[channel]} is missing; it holds the channel {channel}. "
                    "Restore it, or choose other data.channels."
                )
        return list(dict.fromkeys(recording.files[channel] for channel in self.data.channels))

    def _prepare(self, recording: Recording) -> tuple[np.ndarray, list[str]]:
        channels, simulation = self.data.channels, self.data.simulation
        if self.data.simulated:
            sensors = self.reader.sensors
            vectors = simulate(recording, sensors, channels, simulation.seconds, simulation.seed)
        else:
            vectors = self.reader.read(recording, channels)
        with np.errstate(over="ignore"):
            vectors = [np.ascontiguousarray(vector, dtype=np.float32) for vector in vectors]
        for channel, vector in zip(channels, vectors, strict=True):
            if problem := _problem(vector, max(map(len, vectors))):
                raise InputError(
                    f"Channel {channel} of {recording.files.get(channel, recording.name)} "
                    f"{problem}. Replace the file, or remove the recording."
                )
        digests = [hashlib.sha256(vector.data).hexdigest()[:16] for vector in vectors]
        return to_common_rate(np.stack(vectors), recording.fs, self.fs), digests


def _problem(vector: np.ndarray, longest: int) -> str | None:
    if len(vector) < 2:
        return "is empty" if len(vector) == 0 else "has a single sample"
    if len(vector) < longest:
        return f"is truncated: it has {len(vector):,} samples, and another channel {longest:,}"
    if (bad := np.flatnonzero(~np.isfinite(vector))).size:
        return f"has {bad.size:,} NaN or infinite samples, the first at sample {bad[0] + 1:,}"
    if vector.min() == vector.max():
        return "is constant, as from a dead sensor"
    return None
