"""Float32 arrays on disk, keyed by what they were made from, and safe under parallel jobs."""

import json
import math
import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs
import xxhash

from spallbench.digests import digest, file_digest
from spallbench.errors import InputError
from spallbench.storage import lock, replace_bytes, replacing

Facts = dict[str, Any]
DEFAULT_LIMIT_GB = 20
_QUICK_TO_HASH = 1 << 20
# The user chooses the folder, so nothing else in it is ever deleted.
_OWN_FILE = re.compile(r"([0-9a-f]{32})\.(f32|json)|\.[0-9a-f]{32}|vega-[\w.]+\.js")
_DRAFT_SECONDS = 3600  # an older draft is of a killed job


class Stored(NamedTuple):
    """The files of one key."""

    files: list[Path]
    size: int
    used: float


class Cache:
    """The store of float32 arrays on disk, in the folder that SPALLBENCH_CACHE names.

    An entry is `<key>.f32`, raw samples, and `<key>.json`, which is written last. Each carries a
    checksum, and a damaged entry counts as absent.
    """

    def __init__(self) -> None:
        chosen = os.environ.get("SPALLBENCH_CACHE")
        self.root = Path(chosen or platformdirs.user_cache_path("spallbench")).expanduser()
        self.root.mkdir(parents=True, exist_ok=True)

    @property
    def limit(self) -> float:
        """The size that the cache is trimmed to, in bytes."""
        stated = os.environ.get("SPALLBENCH_CACHE_GB") or DEFAULT_LIMIT_GB
        with suppress(ValueError):
            if 0 <= float(stated) < math.inf:
                return 1e9 * float(stated)
        raise InputError(f"SPALLBENCH_CACHE_GB={stated} is not valid. Give a number, such as 20.")

    def file_digest(self, path: Path) -> str:
        """Hash of a file's content.

        Hashing gigabytes for each job is slow, so a digest holds until the file is touched.
        """
        if path.stat().st_size < _QUICK_TO_HASH:
            return file_digest(path)
        key = digest([str(path), _state(path)])
        facts = self.facts(key) or self.store(key, [], lambda: {"digest": file_digest(path)})
        return facts["digest"]

    def facts(self, key: str) -> Facts | None:
        """What was stored beside an entry's samples. None if the entry is absent or damaged."""
        file = self.root / f"{key}.json"
        with suppress(OSError, ValueError, TypeError):
            facts, checksum = json.loads(file.read_bytes())
            if checksum == digest([key, facts]):
                with suppress(OSError):
                    os.utime(file)  # the time of its last use
                return facts
        return None

    def samples(self, key: str) -> np.ndarray | None:
        """An entry's samples, flat and memory-mapped. None if they are absent or damaged."""
        file = self.root / f"{key}.f32"
        with suppress(OSError):
            if (facts := self.facts(key)) and facts["checksum"] == _checksum(file, _state(file)):
                return np.memmap(file, np.float32, mode="r")
        return None

    def store(self, key: str, blocks: Iterable[np.ndarray], describe: Callable[[], Facts]) -> Facts:
        """Writes an entry and returns its facts, which `describe` gives after the `blocks`."""
        hasher = xxhash.xxh3_128()
        if blocks:
            # Plain writes: a full disk raises an error here, but kills a writer of mapped memory.
            with replacing(self.root / f"{key}.f32") as file:
                for block in blocks:
                    content = np.ascontiguousarray(block, np.float32).data
                    hasher.update(content)
                    file.write(content)
        facts = {**describe(), "checksum": hasher.hexdigest()}
        replace_bytes(self.root / f"{key}.json", json.dumps([facts, digest([key, facts])]).encode())
        return facts

    def once(
        self,
        key: str,
        blocks: Callable[[], Iterable[np.ndarray]],
        describe: Callable[[np.ndarray], Facts],
    ) -> tuple[np.ndarray, Facts, bool]:
        """A large entry's samples and facts, and whether it is new. Parallel jobs make it once."""
        with lock(self.root, key[:2]):
            if (samples := self.samples(key)) is not None and (facts := self.facts(key)):
                return samples, facts, False
            made: list[np.ndarray] = []

            def described() -> Facts:
                made.append(np.memmap(self.root / f"{key}.f32", np.float32, mode="r"))
                return describe(made[0])

            facts = self.store(key, blocks(), described)
            return made[0], facts, True

    def succeed(self, slot: str, key: str) -> None:
        """`key` takes the place of the entry that was last made for the same purpose."""
        if (before := self.facts(slot)) and before["key"] != key:
            _delete(self.root / f"{before['key']}.{ending}" for ending in ("json", "f32"))
        self.store(slot, [], lambda: {"key": key})

    def contents(self) -> dict[str, Stored]:
        """The cache's files by key. Drafts and the chart script go by their file names."""
        found = defaultdict(list)
        with os.scandir(self.root) as entries:
            for entry in entries:
                if match := _OWN_FILE.fullmatch(entry.name):
                    with suppress(FileNotFoundError):
                        found[match[1] or entry.name].append((Path(entry), entry.stat()))
        return {
            key: Stored(
                [file for file, _ in files],
                sum(stat.st_size for _, stat in files),
                max(stat.st_mtime for _, stat in files),
            )
            for key, files in found.items()
        }

    def trim(self, limit: float, needed: Collection[str] = ()) -> None:
        """Deletes what has not been used for longest, until the rest is within `limit` bytes."""
        contents = self.contents()
        excess = sum(stored.size for stored in contents.values()) - limit
        for key, stored in sorted(contents.items(), key=lambda item: item[1].used):
            if key.startswith("."):
                unwanted = time.time() - stored.used > _DRAFT_SECONDS
            else:
                unwanted = excess > 0 and key not in needed
            if unwanted:
                _delete(stored.files)
                excess -= stored.size


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):  # Windows keeps a file that another job has mapped
            file.unlink()


def _state(path: Path) -> tuple[int, ...]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino


@lru_cache(maxsize=64)
def _checksum(file: Path, state: tuple[int, ...]) -> str:
    """The jobs of a sweep read the same file, which is checked once unless it is touched."""
    return file_digest(file)
