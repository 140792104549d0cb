"""Writing that survives parallel jobs and killed ones."""

import json
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock

LOCKS = ".locks"  # in every output_dir and report, so it also tells them from users' folders


def safe_name(words: str) -> str:
    """The words as a name for a file or folder on any system."""
    return re.sub(r"[^\w-]", "_", words)


def write_json(path: Path, value: object) -> None:
    """Writes `value` as indented JSON, in place. NaN and infinity are refused."""
    path.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def lock(root: Path, name: str) -> FileLock:
    """A lock between processes, which the system releases if its holder dies."""
    (root / LOCKS).mkdir(parents=True, exist_ok=True)
    return FileLock(root / LOCKS / name)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that takes the place of `path` once it is complete."""
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def replace_bytes(path: Path, content: bytes) -> None:
    """Writes a file in one step, so that no reader sees a part of it."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def publishing(root: Path, folder: Path, marker: str) -> Iterator[Path]:
    """Yield an empty folder whose files then appear in `folder`, which lies under `root`.

    Whoever sees the file `marker` in `folder` sees all the files that were written with it.
    Other files there, such as a user's notes, stay.
    """
    draft = root / ".drafts" / uuid.uuid4().hex
    draft.mkdir(parents=True)
    try:
        yield draft
        folder.parent.mkdir(parents=True, exist_ok=True)
        with lock(root, "publish"):
            if folder.exists():
                (folder / marker).unlink(missing_ok=True)
                for file in sorted(draft.iterdir(), key=lambda file: file.name == marker):
                    if file.is_dir():
                        shutil.rmtree(folder / file.name, ignore_errors=True)
                    file.replace(folder / file.name)
            else:
                draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
