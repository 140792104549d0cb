"""The files under a folder."""

import os
from collections.abc import Iterator
from glob import glob
from pathlib import Path

from spallbench.errors import InputError
from spallbench.storage import LOCKS

# What spallbench writes into an output_dir.
_OUTPUTS = {"runs", "fits", "reports", "report", "tuning", "checks", "wandb", "csv"}
_OF_THE_SYSTEM = {"lost+found", "system volume information", "$recycle.bin", "__macosx"}


def files_under(root: Path, suffix: str = "", labelled: bool = False) -> Iterator[Path]:
    """Files at any depth, through links, without hidden ones and spallbench's own output.

    Passing over a folder could drop a class without a word. So one that cannot be read is an
    error, and so is a link between two folders whose names are labels (`labelled`).
    """
    visited: dict[Path, Path] = {}
    for folder, subfolders, names in os.walk(root, onerror=_refuse, followlinks=True):
        first = visited.setdefault(Path(folder).resolve(), Path(folder))
        if first != Path(folder):
            if labelled:
                _require_one_branch(root, first, Path(folder))
            subfolders.clear()
            continue
        subfolders[:] = sorted(n for n in subfolders if not is_passed_over(Path(folder, n)))
        for name in sorted(names):
            path = Path(folder, name)
            if name.startswith((".", "~$")):
                continue
            if not path.suffix and path.is_symlink() and not path.exists():
                raise InputError(
                    f"{path} is a link to {path.readlink()}, which is not there. Mend the link, "
                    "or remove it."
                )
            if name.lower().endswith(suffix):
                yield path


def is_passed_over(folder: Path) -> bool:
    """Whether a folder is hidden, the system's, or spallbench's own output."""
    if folder.name.startswith(".") or folder.name.lower() in _OF_THE_SYSTEM:
        return True
    # Not Path's methods, which raise in a folder without permission.
    marks = [folder / LOCKS, *([folder.parent / LOCKS] if folder.name in _OUTPUTS else [])]
    return any(map(os.path.isdir, marks)) or bool(glob("runs/*/result.json", root_dir=folder))  # noqa: PTH207


def _refuse(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise InputError(
            f"The folder {error.filename} cannot be read. Give yourself permission to read it, "
            "or move it away."
        ) from error


def _require_one_branch(root: Path, one: Path, other: Path) -> None:
    """Within one subfolder of the root, a link such as `latest` adds nothing and hides nothing."""
    if len({path.relative_to(root).parts[:1] for path in (one, other)} - {()}) > 1:
        raise InputError(
            f"{one} and {other} are one folder, through a link, so its recordings would count "
            "twice. Remove the link."
        )
