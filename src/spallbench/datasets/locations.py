"""Where data sets are kept."""

import os
from pathlib import Path

import platformdirs


def data_home() -> Path:
    home = os.environ.get("SPALLBENCH_DATA") or platformdirs.user_data_path("spallbench")
    return Path(home).expanduser().resolve()


def data_root(folder: str, chosen: str | None) -> Path:
    return Path(chosen).expanduser().resolve() if chosen else data_home() / folder
