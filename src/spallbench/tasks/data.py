"""Reading and splitting a job's data, as far as every task does it alike. No PyTorch is needed."""

import logging
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from spallbench.building import build
from spallbench.datasets.catalog import Catalog
from spallbench.datasets.loading import load_catalog
from spallbench.datasets.selection import select
from spallbench.datasets.two_rigs import load_two_rigs
from spallbench.errors import InputError, listed
from spallbench.settings import Settings
from spallbench.splits.planning import Fold

log = logging.getLogger(__name__)


class Prepared(NamedTuple):
    """A job's data and audited folds."""

    settings: Settings  # with the window that the protocol chose, if the model left it open
    catalog: Catalog
    folds: list[Fold]
    facts: dict[str, Any]  # for result.json


class Replay(NamedTuple):
    """How a finished run's data are read again."""

    only: frozenset[str] | None = None  # its recordings, if others have been added since
    first_release: bool = False  # which kept dead and repeated samples, and cut rigs to parts

    def as_then(self, catalog: Catalog) -> Catalog:
        return replace(catalog, dead={}, repeats={}) if self.first_release else catalog


def load_labelled(settings: Settings, replay: Replay) -> Catalog:
    """The labelled recordings of `data`, and those of `split.test_data` if there is one."""
    reader, bar = build("data", settings.data), settings.trainer.enable_progress_bar
    if not (test := settings.split.test_data):
        return replay.as_then(load_catalog(reader, settings.data, bar, replay.only))
    training = select(reader, settings.data, only=replay.only)
    only = replay.only and {n.removeprefix("test:") for n in replay.only if n.startswith("test:")}
    try:
        held_out = select(build("split.test_settings", test), test, only=only)
    except InputError as error:
        raise InputError(
            f"{error}\nFor split.test_data, write +split.test_settings.<key> for data.<key>."
        ) from error
    return replay.as_then(load_two_rigs(training, held_out, bar, by_parts=replay.first_release))


def flaws_of(catalog: Catalog, set_aside: dict[str, list[str]]) -> dict[str, Any]:
    """The fields of result.json that say which data were set aside, dead or clipped.

    `set_aside` has the recordings that no fold uses, by reason.
    """
    for reason, names in set_aside.items():
        log.info("Set aside %d (%s): %s", len(names), reason, listed(names, 5))
    seconds = {
        name: (np.array(stretches) / catalog.fs).tolist()
        for name, stretches in catalog.dead.items()
    }
    return {"set_aside": set_aside, "dead_stretches": seconds, "clipped": catalog.clipped}


def with_window(settings: Settings, window: int) -> Settings:
    """The same settings with this `model.window`."""
    model = settings.model.model_copy(update={"window": window})
    return settings.model_copy(update={"model": model})
