"""Content hashes of values, files and source code."""

import inspect
import json
import os
import site
import sys
from collections.abc import Iterable
from pathlib import Path

import xxhash

PACKAGE = Path(__file__).parent


def digest(value: object) -> str:
    """Hash of anything that JSON can hold. The order of keys does not matter."""
    return bytes_digest(json.dumps(value, sort_keys=True).encode())


def bytes_digest(content: bytes | memoryview) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def seed_from(*parts: object) -> int:
    return int(digest(parts)[:16], 16)


def file_digest(path: Path) -> str:
    hasher = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 20):
            hasher.update(block)
    return hasher.hexdigest()


def source_digest(folders: Iterable[Path], named: Iterable[object]) -> str:
    """Hash of the Python files in `folders`, and of the outside code that defines `named`.

    After an edit, a process runs a mix of old and new code. Its hash then covers both versions,
    so that nothing it stores is taken for the work of either.
    """
    files = [file for folder in folders for file in _python_files(folder)]
    files += [file for thing in named for file in _outside_sources(thing)]
    now = {file: file_digest(file) for file in files}
    return digest([[_FIRST_SEEN.setdefault(file, now[file]), now[file]] for file in files])


def _python_files(folder: Path) -> list[Path]:
    files: list[Path] = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name.isidentifier()]  # so, importable
        if "pyvenv.cfg" in names:
            subfolders.clear()
        files += [Path(parent, name) for name in names if name.endswith(".py")]
    return sorted(file for file in files if file.is_file())


def _outside_sources(thing: object) -> list[Path]:
    module = inspect.getmodule(thing)
    top_name = module.__name__.partition(".")[0] if module else ""
    if not module or top_name == "spallbench" or not getattr(module, "__file__", None):
        return []
    file = Path(str(module.__file__))
    packages = [Path(folder) for folder in getattr(sys.modules[top_name], "__path__", [])]
    root = packages[0].parent if packages else file.parent
    # A user's class may import helpers from beside it; an installed library stands alone.
    if str(root) in (*site.getsitepackages(), site.getusersitepackages()):
        return [file, *(source for package in packages for source in _python_files(package))]
    return _python_files(root)


_FIRST_SEEN = {file: file_digest(file) for file in _python_files(PACKAGE)}
