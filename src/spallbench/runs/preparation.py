"""From settings to the data and folds of a job, without PyTorch."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.datasets.lives import load_life
from spallbench.datasets.loading import load_catalog
from spallbench.datasets.selection import select
from spallbench.datasets.two_rigs import load_two_rigs
from spallbench.errors import Declined, InputError, listed
from spallbench.runs.building import build
from spallbench.runs.finished import FinishedFold, sources_of
from spallbench.runs.folder import RECORDINGS, Run, read_table
from spallbench.runs.migrations import as_first_read, is_of_first_release, without_guessed_faults
from spallbench.settings import Settings
from spallbench.settings.models import DetectorSettings, EstimatorSettings
from spallbench.splits.by_life import LifeSplit
from spallbench.splits.earlier_runs import seen_earlier, stretches_of
from spallbench.splits.healthy_start import require_no_rise
from spallbench.splits.life_states import BASELINE, DEAD
from spallbench.splits.live import LiveCatalog
from spallbench.splits.planning import Fold, plan_folds
from spallbench.splits.revolutions import require_revolutions, window_of_revolutions

log = logging.getLogger(__name__)


class Prepared(NamedTuple):
    settings: Settings  # with the window that the protocol chose, if the model left it open
    catalog: Catalog
    folds: list[Fold]
    facts: dict[str, Any]  # for result.json


class _Replay(NamedTuple):
    """How a finished run's data are read again."""

    only: frozenset[str] | None = None  # its recordings, if others have been added since
    first_release: bool = False  # which kept dead and repeated samples, and cut rigs to parts


def prepare(settings: Settings) -> Prepared:
    prepared = _prepare(settings, None)
    for fold in prepared.folds:
        for source in sources_of(settings, fold.number).values():
            _require_unseen_test_set(stretches_of(prepared.catalog, fold), source)
    return prepared


def prepare_again(finished: FinishedFold) -> tuple[Prepared, Fold]:
    """The data that a finished run was fitted and tested on, without files added since."""
    run, first_release = finished.run, is_of_first_release(finished.run)
    settings = as_first_read(finished.settings) if first_release else finished.settings

    def same(names: frozenset[str] | None) -> Prepared | None:
        prepared = _prepare(settings, _Replay(names, first_release))
        return prepared if prepared.catalog.fingerprint == run.result["data_fingerprint"] else None

    prepared = same(_recordings_in(run, RECORDINGS))
    if not prepared and first_release:  # most protocols test on every recording
        with suppress(InputError):
            prepared = same(_recordings_in(run, "predictions"))
    if not prepared:
        raise InputError(
            f"The data of {run.folder} have changed since it was trained. Restore them, or train "
            "again."
        )
    if first_release:
        catalog = without_guessed_faults(prepared.catalog, finished.settings)
        prepared = prepared._replace(catalog=catalog)
    return prepared, next(fold for fold in prepared.folds if fold.number == finished.number)


def _recordings_in(run: Run, name: str) -> frozenset[str] | None:
    table = read_table(run, name)
    return None if table is None else frozenset(table["recording"])


def _require_unseen_test_set(own: pl.DataFrame, source: FinishedFold) -> None:
    def unchecked(error: InputError) -> None:
        log.warning("Cannot check that %s never saw this test set. %s", source.run.folder, error)

    try:
        prepared, fold = prepare_again(source)
    except InputError as error:
        return unchecked(error)
    seen = stretches_of(prepared.catalog, fold)
    if not source.settings.model.adabn:
        seen = seen.filter(pl.col("role") != "test")
    if names := seen_earlier(own, seen):
        raise InputError(
            f"{source.run.folder} was trained on samples or bearings that this job tests on, as "
            f"in {listed(names, 3)}, so the scores would be inflated. Use the same split for "
            "both, or other data."
        )
    try:
        ancestors = sources_of(source.settings, source.number)
    except InputError as error:
        return unchecked(error)
    for ancestor in ancestors.values():
        _require_unseen_test_set(own, ancestor)
    return None


def _prepare(settings: Settings, replay: _Replay | None) -> Prepared:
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
        return _prepare_life(settings, splitter, replay)
    catalog, model = _as_replayed(_load(settings, replay or _Replay()), replay), settings.model
    if isinstance(model, EstimatorSettings) and model.revolutions and not model.window:
        live = LiveCatalog(catalog).catalog
        window = window_of_revolutions(model.revolutions, splitter, live, settings.data.step)
        require_revolutions(window, catalog)
        settings = _with_window(settings, window)
    dead = LiveCatalog(catalog, settings.model.window).dead_recordings
    facts = _flaws(catalog, {DEAD: dead} if dead else {})
    return Prepared(settings, catalog, plan_folds(splitter, catalog, settings), facts)


def _as_replayed(catalog: Catalog, replay: _Replay | None) -> Catalog:
    return replace(catalog, dead={}, repeats={}) if replay and replay.first_release else catalog


def _flaws(catalog: Catalog, set_aside: dict[str, list[str]]) -> dict[str, Any]:
    for reason, names in set_aside.items():
        log.info("Set aside %d (%s): %s", len(names), reason, listed(names, 5))
    seconds = {name: (np.array(own) / catalog.fs).tolist() for name, own in catalog.dead.items()}
    return {"set_aside": set_aside, "dead_stretches": seconds, "clipped": catalog.clipped}


def _prepare_life(settings: Settings, splitter: LifeSplit, replay: _Replay | None) -> Prepared:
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
    only = replay.only if replay else None
    catalog = _as_replayed(load_life(build("data", data), data, as_run, bar, only), replay)
    live = LiveCatalog(catalog)
    if not live.catalog.signals.height:
        live.require_every_class(catalog.classes)
    settings = _with_window(settings, model.window or splitter.natural_window(live.catalog))
    folds = plan_folds(splitter, catalog, settings)
    for fold in folds if as_run and not replay else []:
        require_no_rise(catalog, fold.spans.filter(state=BASELINE)["recording"].to_list())
    live = LiveCatalog(catalog, settings.model.window)
    set_aside = splitter.set_aside(live.catalog, live.dead_recordings)
    return Prepared(settings, catalog, folds, _flaws(catalog, set_aside))


def _with_window(settings: Settings, window: int) -> Settings:
    model = settings.model.model_copy(update={"window": window})
    return settings.model_copy(update={"model": model})


def _load(settings: Settings, replay: _Replay) -> Catalog:
    reader, bar = build("data", settings.data), settings.trainer.enable_progress_bar
    if test := settings.split.test_data:
        training = select(reader, settings.data, only=replay.only)
        only = replay.only and {n[5:] for n in replay.only if n.startswith("test:")}
        try:
            held_out = select(build("split.test_settings", test), test, only=only)
        except InputError as error:
            raise InputError(
                f"{error}\nFor split.test_data, write +split.test_settings.<key> for data.<key>."
            ) from error
        return load_two_rigs(training, held_out, bar, by_parts=replay.first_release)
    return load_catalog(reader, settings.data, bar, replay.only)
