"""`sweep.json`: what a sweep set out to run, so that a report can show what is missing."""

import json
from pathlib import Path
from typing import NamedTuple

from spallbench.errors import InputError
from spallbench.storage import replace_bytes
from spallbench.store.folder import FORMAT

PLAN = "sweep.json"


class Plan(NamedTuple):
    """The jobs that a sweep set out to run, and how its tables are laid out."""

    name: str
    command: list[str]
    jobs: dict[str, dict[str, str]]  # by the run folder's name: its place on each axis
    experiment: str | None
    changes: list[str]  # to the experiment
    across: str | None
    metrics: list[str]


def write_plan(folder: Path, plan: Plan) -> None:
    """Stores a sweep's plan in `folder`, which is made if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    replace_bytes(
        folder / PLAN, json.dumps({"format": FORMAT, **plan._asdict()}, indent=1).encode()
    )


def read_plan(folder: Path) -> Plan:
    """The plan that `write_plan` stored in `folder`."""
    try:
        stored = json.loads((folder / PLAN).read_bytes())
        return Plan(*(stored[field] for field in Plan._fields))
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder / PLAN} is damaged, or not of a spallbench sweep.") from error
