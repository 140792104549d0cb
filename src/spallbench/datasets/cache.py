"""Float32 arrays on disk, keyed by what they were made from, and safe under parallel jobs."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from spallbench.digests import digest, file_digest
from spallbench.storage import lock, replace_bytes, replacing

Facts = dict[str, Any]
_QUICK_TO_HASH = 1 << 20


class Cache:
    """An entry is `<key>.f32`, raw samples, and `<key>.json`, which is written last."""

    def __init__(self) -> None:
        chosen = os.environ.get("SPALLBENCH_CACHE")
        self.root = Path(chosen or platformdirs.user_cache_path("spallbench")).expanduser()
        self.root.mkdir(parents=True, exist_ok=True)

    def file_digest(self, path: Path) -> str:
        """Hashing gigabytes for each job is slow, so a digest holds until the file is touched."""
        stat = path.stat()
        if stat.st_size < _QUICK_TO_HASH:
            return file_digest(path)
        state = [str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
        key = digest(state)
        facts = self.facts(key) or self.store(key, [], {"digest": file_digest(path)})
        return facts["digest"]

    def facts(self, key: str) -> Facts | None:
        """None if the entry is absent or damaged."""
        with suppress(OSError, ValueError):
            facts = json.loads((self.root / f"{key}.json").read_bytes())
            if not facts["bytes"] or facts["bytes"] == (self.root / f"{key}.f32").stat().st_size:
                return facts
        return None

    def store(self, key: str, blocks: Iterable[np.ndarray], facts: Facts) -> Facts:
        size = self._write(key, blocks) if blocks else 0
        return self._describe(key, {**facts, "bytes": size})

    def once(
        self, key: str, blocks: Callable[[], Iterable[np.ndarray]], describe: Callable[[], Facts]
    ) -> Facts:
        """For large entries: parallel jobs wait for one of them to make it."""
        if facts := self.facts(key):
            return facts
        with lock(self.root, key):
            if facts := self.facts(key):
                return facts
            size = self._write(key, blocks())
            return self._describe(key, {**describe(), "bytes": size})

    def samples(self, key: str, channels: int) -> np.ndarray:
        """(channels, length), memory-mapped."""
        return np.memmap(self.root / f"{key}.f32", np.float32, mode="r").reshape(channels, -1)

    def _write(self, key: str, blocks: Iterable[np.ndarray]) -> int:
        # Plain writes: a full disk raises an error here, but kills a writer of mapped memory.
        with replacing(self.root / f"{key}.f32") as file:
            return sum(file.write(np.ascontiguousarray(b, np.float32).data) for b in blocks)

    def _describe(self, key: str, facts: Facts) -> Facts:
        replace_bytes(self.root / f"{key}.json", json.dumps(facts).encode())
        return facts
