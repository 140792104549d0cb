"""Where data sets are kept."""

import os
from pathlib import Path

import platformdirs


def data_home() -> Path:
    """The folder that holds all data sets: SPALLBENCH_DATA, or the user's data folder."""
    home = os.environ.get("SPALLBENCH_DATA") or platformdirs.user_data_path("spallbench")
    return Path(home).expanduser().resolve()


def data_root(folder: str, chosen: str | None) -> Path:
    """A data set's folder: the `chosen` one, or else `folder` under `data_home()`."""
    return Path(chosen).expanduser().resolve() if chosen else data_home() / folder
