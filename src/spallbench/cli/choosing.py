"""The one run that a command's arguments mean."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from spallbench.cli.wildcards import expand_wildcards
from spallbench.composing import changed_settings, own_hydra
from spallbench.errors import InputError, listed
from spallbench.overrides import CONFIG_ERRORS, explain_config, quoted
from spallbench.settings import Settings, flatten
from spallbench.store.finished import open_run
from spallbench.store.folder import StoredRun, defining_settings, successor_of


def one_run(arguments: Sequence[Path]) -> StoredRun:
    """The one finished run that these paths or wildcards name.

    A wildcard may match a run's earlier results and failures too, which give way to it.
    """
    folders = expand_wildcards(arguments)
    failures = {
        Path(f"{folder}-{status}") for folder in folders for status in ("failed", "skipped")
    }
    runs = [open_run(f) for f in folders if successor_of(f) not in folders and f not in failures]
    if len(runs) == 1:
        return runs[0]
    settings = [flatten(defining_settings(run.config)) for run in runs]
    lines = ["This takes one run. Choose from:"]
    for run, flat in zip(runs, settings, strict=True):
        differing = [
            key for key in flat if any(other.get(key, flat[key]) != flat[key] for other in settings)
        ]
        lines.append(
            f"  {run.folder}  {listed((f'{key}={json.dumps(flat[key])}' for key in differing), 6)}"
        )
    raise InputError("\n".join(lines))


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """A run folder, settings to change in it, and the user's folders of options."""
    parser.add_argument(
        "words",
        nargs="+",
        metavar="RUN [key=value]",
        help="a run folder; data.root=DIR says where its data are now",
    )
    parser.add_argument(
        "--config-dir", type=Path, action="append", default=[], metavar="DIR", help="as for train"
    )


def run_and_overrides(options: argparse.Namespace) -> tuple[StoredRun, list[str]]:
    """What `add_run_arguments` was given."""
    overrides = [w for w in options.words if "=" in w and not Path(w.partition("*")[0]).exists()]
    if not (folders := [Path(word) for word in options.words if word not in overrides]):
        raise InputError("Name a run folder, one of those in <output_dir>/runs/.")
    return one_run(folders), [quoted(word) for word in overrides]


def settings_of(run: StoredRun, overrides: Sequence[str], options: argparse.Namespace) -> Settings:
    """The run's settings with those changes. The user's own code becomes importable."""
    sys.path += [str(folder.expanduser().resolve()) for folder in options.config_dir]
    with own_hydra(options.config_dir):
        try:
            return changed_settings(run.config, overrides)
        except CONFIG_ERRORS as error:
            raise InputError(explain_config(error, overrides)) from error
