"""From settings to the data and folds of a job, without PyTorch."""

import logging
from typing import Any, NamedTuple

from spallbench.datasets.catalog import Catalog
from spallbench.datasets.lives import load_life
from spallbench.datasets.loading import load_catalog
from spallbench.datasets.selection import select
from spallbench.datasets.two_rigs import load_two_rigs
from spallbench.errors import Declined, InputError, listed
from spallbench.runs.building import build
from spallbench.settings import Settings
from spallbench.settings.models import DetectorSettings
from spallbench.splits.by_life import LifeSplit
from spallbench.splits.planning import Fold, plan_folds

log = logging.getLogger(__name__)


class Prepared(NamedTuple):
    settings: Settings  # with the window that the protocol chose, if the model left it open
    catalog: Catalog
    folds: list[Fold]
    facts: dict[str, Any]  # for result.json


def prepare(settings: Settings) -> Prepared:
    shares = settings.split.model_dump(include={"train_ratio", "val_ratio", "folds"})
    splitter = build("split", settings.split, **shares)
    is_detector = isinstance(settings.model, DetectorSettings)
    if is_detector != isinstance(splitter, LifeSplit):
        raise Declined(
            f"model={settings.model.name} learns from healthy running alone. Use split=life."
            if is_detector
            else f"model={settings.model.name} is a classifier, and split=life trains on healthy "
            "running alone. Choose a detector, such as model=envelope, or add split=time."
        )
    if is_detector:
        return _prepare_life(settings, splitter)
    catalog = _load(settings)
    return Prepared(settings, catalog, plan_folds(splitter, catalog, settings), {})


def _prepare_life(settings: Settings, splitter: LifeSplit) -> Prepared:
    data, split, model = settings.data, settings.split, settings.model
    for key, is_set in {
        "split.folds": split.folds,
        "split.train_size": split.train_size,
        "split.test_size": split.test_size,
        "data.label_fraction": data.label_fraction < 1,
        "data.imbalance": data.imbalance,
        "data.rebalance": data.rebalance,
    }.items():
        if is_set:
            raise Declined(f"{key} is for classifiers, and has no meaning under split=life.")
    as_run, bar = splitter.healthy_until is not None, settings.trainer.enable_progress_bar
    catalog = load_life(build("data", data), data, as_run, bar)
    set_aside = splitter.set_aside(catalog)
    for reason, names in set_aside.items():
        log.info("Set aside %d (%s): %s", len(names), reason, listed(names, 5))
    model = model.model_copy(update={"window": model.window or splitter.natural_window(catalog)})
    settings = settings.model_copy(update={"model": model})
    return Prepared(
        settings, catalog, plan_folds(splitter, catalog, settings), {"set_aside": set_aside}
    )


def _load(settings: Settings) -> Catalog:
    reader, bar = build("data", settings.data), settings.trainer.enable_progress_bar
    if test := settings.split.test_data:
        training = select(reader, settings.data)
        try:
            held_out = select(build("split.test_settings", test), test)
        except InputError as error:
            raise InputError(
                f"{error}\nFor split.test_data, write +split.test_settings.<key> for data.<key>."
            ) from error
        return load_two_rigs(training, held_out, bar)
    return load_catalog(reader, settings.data, bar)
