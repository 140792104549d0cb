"""Patterns among the paths of a command line."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path


def expand_wildcards(paths: Sequence[Path | str]) -> list[Path]:
    """The paths with each pattern replaced by its matches, since Windows shells leave `*` alone.

    A name that exists is no pattern. One that matches nothing stays, for the error to name it.
    """
    expanded: list[str] = []
    for path in map(str, paths):
        # Path.glob takes no absolute pattern.
        matches = [] if os.path.lexists(path) else sorted(glob.glob(path))  # noqa: PTH207
        expanded += matches or [path]
    return [Path(path) for path in expanded]
