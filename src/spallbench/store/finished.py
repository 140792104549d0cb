"""A finished run, brought back: its settings and fitted weights."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spallbench.errors import InputError, listed
from spallbench.settings import Settings, parse_settings
from spallbench.store.fits import load_fit
from spallbench.store.folder import RESULT, StoredRun, arrays_file, fit_of, read_run


class FinishedFold(NamedTuple):
    """One fold of a finished run, with its settings and fitted weights."""

    run: StoredRun
    settings: Settings
    number: int
    weights: dict[str, np.ndarray]
    probe: dict[str, Any] | None

    @property
    def record(self) -> dict[str, Any]:
        """Its entry in result.json."""
        return next(fold for fold in self.run.result["folds"] if fold["fold"] == self.number)


def open_run(folder: Path) -> StoredRun:
    """The run in `folder`. Raises if there is none, or if it failed or was skipped."""
    if not (folder.expanduser() / RESULT).exists():
        raise InputError(f"{folder} is not a run folder. Give one of those in <output_dir>/runs/.")
    run = read_run(folder.expanduser().resolve())
    if (status := run.result["status"]) != "ok":
        raise InputError(f"The run {folder} has no model: it {status}. {run.result['reason']}")
    if (arrays := arrays_file(run.config)) and not arrays.exists():
        run.config["data"]["root"] = str(run.folder)
    return run


def fold_numbers(run: StoredRun) -> list[int]:
    """The numbers of the folds that a run has fitted."""
    return [fold["fold"] for fold in run.result["folds"]]


def open_fold(
    run: StoredRun, number: int | None, option: str, settings: Settings | None = None
) -> FinishedFold:
    """One fold of a run, with its weights. `number` may be None if there is only one.

    `option` is how the user chooses among several folds. `settings` replace the stored ones.
    """
    numbers = fold_numbers(run)
    if number is None and len(numbers) == 1:
        number = numbers[0]
    if number is None or number not in numbers:
        raise InputError(
            f"{run.folder} has a model for each of the folds {listed(numbers)}. "
            f"Choose one with {option}{numbers[0]}."
        )
    folder = fit_of(run, number)
    if not (fit := load_fit(folder)):
        raise InputError(
            f"The weights in {folder} are missing or damaged. Copy the run folder again, or "
            "train again."
        )
    return FinishedFold(run, settings or parse_settings(run.config), number, fit.weights, fit.probe)


def sources_of(settings: Settings, fold: int) -> dict[str, FinishedFold]:
    """The runs that `transfer` names, by its keys. Where they have folds, each takes its own."""
    found = {}
    for key, folder in settings.transfer.sources().items():
        run, number = open_run(Path(folder)), settings.transfer.fold
        if number is None and len(fold_numbers(run)) > 1:
            number = fold
        found[key] = open_fold(run, number, "transfer.fold=")
    return found
