"""Content hashes of values, files and source code."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

import xxhash

PACKAGE = Path(__file__).parent


def digest(value: object) -> str:
    """Hash of anything that JSON can hold. The order of keys does not matter."""
    return bytes_digest(json.dumps(value, sort_keys=True).encode())


def bytes_digest(content: bytes | memoryview) -> str:
    """Hash of these bytes."""
    return xxhash.xxh3_128_hexdigest(content)


def seed_from(*parts: object) -> int:
    """A 64-bit seed that depends only on `parts`, which JSON must be able to hold."""
    return int(digest(parts)[:16], 16)


def file_digest(path: Path) -> str:
    """Hash of a file's content."""
    hasher = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    return hasher.hexdigest()


def source_digest(files: Iterable[Path]) -> str:
    """Hash of these files' contents, in their order.

    After an edit, a process runs a mix of old and new code. Its hash then covers both versions,
    so that nothing it stores is taken for the work of either.
    """
    now = {file: file_digest(file) for file in files}
    return digest([[_FIRST_SEEN.setdefault(file, now[file]), now[file]] for file in now])


def python_files(folder: Path) -> list[Path]:
    """The importable Python files at any depth under `folder`, sorted."""
    files: list[Path] = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name.isidentifier()]  # so, importable
        files += [Path(parent, name) for name in names if name.endswith(".py")]
    return sorted(file for file in files if file.is_file())


_FIRST_SEEN = {file: file_digest(file) for file in python_files(PACKAGE)}
