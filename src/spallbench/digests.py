"""Content hashes of values, files and source code."""

import hashlib
import inspect
import json
import site
import sys
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).parent


def digest(value: object) -> str:
    """Hash of anything that JSON can hold. The order of keys does not matter."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def seed_from(*parts: object) -> int:
    return int(digest(parts)[:16], 16)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(folders: Iterable[Path], named: Iterable[object]) -> str:
    """Hash of the Python files in `folders`, and of the outside code that defines `named`."""
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    files += [file for thing in named for file in _outside_sources(thing)]
    return digest([file_digest(file) for file in files if file.is_file()])


def _outside_sources(thing: object) -> list[Path]:
    module = inspect.getmodule(thing)
    top_name = module.__name__.partition(".")[0] if module else ""
    if not module or top_name == "spallbench" or not getattr(module, "__file__", None):
        return []
    top = sys.modules[top_name]
    file = Path(str(module.__file__))
    packages = [Path(folder) for folder in getattr(top, "__path__", [])]
    root = packages[0].parent if packages else file.parent
    files = {file}
    # A user's class may import helpers from beside it; an installed library stands alone.
    if str(root) not in (*site.getsitepackages(), site.getusersitepackages()):
        files.update(root.glob("*.py"))
        packages += [helper.parent for helper in root.glob("*/*.py")]
    for package in set(packages):
        is_regular = (package / "__init__.py").exists() or package.name == top_name
        files.update(package.rglob("*.py") if is_regular else package.glob("*.py"))
    return sorted(files)
