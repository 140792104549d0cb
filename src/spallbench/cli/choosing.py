"""The one run that a command's arguments mean."""

import json
from collections.abc import Sequence
from pathlib import Path

from spallbench.cli.wildcards import expand_wildcards
from spallbench.errors import InputError, listed
from spallbench.store.finished import open_run
from spallbench.store.folder import StoredStoredRun, defining_settings, successor_of
from spallbench.settings import flatten


def one_run(arguments: Sequence[Path]) -> StoredRun:
    """A wildcard may match a run's earlier results and failures too, which give way to it."""
    folders = expand_wildcards(arguments)
    failures = {Path(f"{own}-{status}") for own in folders for status in ("failed", "skipped")}
    runs = [open_run(f) for f in folders if successor_of(f) not in folders and f not in failures]
    if len(runs) == 1:
        return runs[0]
    settings = [flatten(defining_settings(run.config)) for run in runs]
    lines = ["This takes one run. Choose from:"]
    for run, own in zip(runs, settings, strict=True):
        differing = [
            key for key in own if any(other.get(key, own[key]) != own[key] for other in settings)
        ]
        lines.append(
            f"  {run.folder}  {listed((f'{key}={json.dumps(own[key])}' for key in differing), 6)}"
        )
    raise InputError("\n".join(lines))
