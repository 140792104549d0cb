"""Float32 arrays on disk, keyed by what they were made from, and safe under parallel jobs."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs

from spallbench.digests import digest, file_digest
from spallbench.storage import lock, publishing, write_json

_SAMPLES, _FACTS = "samples.npy", "facts.json"


class Entry(NamedTuple):
    """A cached (channels, length) array. `digests` identify the channels before resampling."""

    key: str
    length: int
    digests: list[str]


class Cache:
    def __init__(self) -> None:
        chosen = os.environ.get("SPALLBENCH_CACHE")
        self.root = Path(chosen or platformdirs.user_cache_path("spallbench")).expanduser()

    def file_digest(self, path: Path) -> str:
        """Hashing gigabytes for each job is slow, so a digest holds until the file is touched."""
        stat = path.stat()
        state = [str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
        return self._ensure("files", digest(state), lambda _: file_digest(path))

    def recording(self, key: str, make: Callable[[], tuple[np.ndarray, list[str]]]) -> Entry:
        def write(folder: Path) -> dict[str, Any]:
            samples, digests = make()
            np.save(folder / _SAMPLES, np.ascontiguousarray(samples, dtype=np.float32))
            size = (folder / _SAMPLES).stat().st_size
            return {"length": samples.shape[1], "digests": digests, "bytes": size}

        facts = self._ensure("recordings", key, write, _is_whole)
        return Entry(key, facts["length"], facts["digests"])

    def end_to_end(self, entries: Sequence[Entry]) -> np.ndarray:
        """The entries in one memory-mapped array, so that one indexing step cuts a batch."""
        shape = (len(entries[0].digests), sum(entry.length for entry in entries))

        def write(folder: Path) -> dict[str, Any]:
            # Plain writes: a full disk raises an error here, but kills a writer of mapped memory.
            with (folder / _SAMPLES).open("wb") as file:
                header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(file, header)
                for channel in range(shape[0]):
                    for entry in entries:
                        file.write(self._mapped("recordings", entry.key)[channel].data)
                return {"bytes": file.tell()}

        key = digest([entry.key for entry in entries])
        self._ensure("selections", key, write, _is_whole)
        return self._mapped("selections", key)

    def _mapped(self, kind: str, key: str) -> np.ndarray:
        return np.load(self.root / kind / key / _SAMPLES, mmap_mode="r")

    def _ensure(
        self,
        kind: str,
        key: str,
        write: Callable[[Path], Any],
        is_whole: Callable[[Path, Any], bool] = lambda folder, facts: True,
    ) -> Any:
        """The facts that `write` returned when it filled the folder, now or earlier."""
        folder = self.root / kind / key

        def stored() -> Any:
            with suppress(OSError, ValueError):
                facts = json.loads((folder / _FACTS).read_bytes())
                return facts if is_whole(folder, facts) else None

        if facts := stored():
            return facts
        with lock(self.root, key[:2]):
            if not (facts := stored()):
                with publishing(self.root, folder, _FACTS) as draft:
                    facts = write(draft)
                    write_json(draft / _FACTS, facts)
        return facts


def _is_whole(folder: Path, facts: dict[str, Any]) -> bool:
    return (folder / _SAMPLES).stat().st_size == facts["bytes"]
