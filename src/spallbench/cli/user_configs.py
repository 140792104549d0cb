"""Options and classes from the user's own folder (`--config-dir`)."""

import sys
from importlib.resources import files
from pathlib import Path

from hydra.conf import RuntimeConf

from spallbench.errors import InputError


def use_config_dirs(runtime: RuntimeConf) -> None:
    """Make their Python files importable, and refuse YAML files that Hydra would ignore."""
    for source in runtime.config_sources:
        if source.provider != "command-line":
            continue
        if source.path not in sys.path:
            sys.path.append(source.path)
        for group, option in runtime.choices.items():
            name = f"{group}/{option}.yaml"
            if Path(source.path, name).exists() and (files("spallbench.conf") / name).is_file():
                raise InputError(
                    f"{Path(source.path, name)} has the name of a built-in option, which would "
                    "be used in its place. Rename the file."
                )
