"""One job, from settings to run folder."""

import logging
from pathlib import Path

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.datasets.loading import load_catalog
from spallbench.datasets.selection import select
from spallbench.datasets.two_rigs import load_two_rigs
from spallbench.errors import Declined, InputError
from spallbench.runs.building import build
from spallbench.runs.folder import Run, result_header, write_failure, write_run
from spallbench.runs.mirror import Mirror
from spallbench.settings import DataSettings, Settings
from spallbench.splits.planning import Fold, plan_folds

log = logging.getLogger(__name__)


def run_job(settings: Settings, sweep: str | None = None) -> Run:
    """Any error is recorded in a run folder, then raised. `sweep` names the W&B group."""
    settings = _with_absolute_paths(settings)
    if settings.data.gain and settings.model.scaling == "window":
        log.warning("Scaling each window undoes data.gain; it matters with model.scaling=none.")
    try:
        mirror = build("logger", settings.logger)
        shares = settings.split.model_dump(include={"train_ratio", "val_ratio", "folds"})
        splitter = build("split", settings.split, **shares)
        catalog = _load(settings)
        folds = plan_folds(splitter, catalog, settings)
        return _fit_and_score(settings, catalog, folds, mirror, sweep)
    except Exception as error:
        status = "skipped" if isinstance(error, Declined) else "failed"
        write_failure(
            settings, status, str(error) if isinstance(error, InputError) else repr(error)
        )
        raise


def _with_absolute_paths(settings: Settings) -> Settings:
    def absolute(data: DataSettings | None) -> DataSettings | None:
        if not data or not data.root:
            return data
        return data.model_copy(update={"root": str(Path(data.root).expanduser().resolve())})

    split = settings.split.model_copy(update={"test_data": absolute(settings.split.test_data)})
    output_dir = str(Path(settings.output_dir).expanduser().resolve())
    return settings.model_copy(
        update={"data": absolute(settings.data), "split": split, "output_dir": output_dir}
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


def _fit_and_score(
    settings: Settings, catalog: Catalog, folds: list[Fold], mirror: Mirror, sweep: str | None
) -> Run:
    # PyTorch takes seconds to import, so mistakes in settings and data are reported before it.
    from spallbench.runs.families import build_module
    from spallbench.runs.fold import FoldJob
    from spallbench.runs.hardware import hardware_for
    from spallbench.runs.identity import fit_hash, fit_identity, library_versions
    from spallbench.runs.result import combine_folds
    from spallbench.windows.datamodule import WindowDataModule

    hardware = hardware_for(settings)
    jobs = [FoldJob(fold, WindowDataModule(catalog, fold.spans, settings)) for fold in folds]
    # Built here too, so that a mistake in the model's settings starts no logger.
    parameters = build_module(settings, jobs[0].windows).parameter_count()
    identity = fit_identity(settings, catalog.fingerprint, hardware)
    mirror.start(settings, sweep)
    succeeded = False
    try:
        outcomes = [job.run(identity, hardware, mirror, len(jobs) > 1) for job in jobs]
        result = {
            **result_header(settings, "ok"),
            **combine_folds([outcome.record for outcome in outcomes], catalog),
            "saw_test_inputs": settings.model.adabn,
            "fit": fit_hash(identity),
            "parameters": parameters,
            **hardware._asdict(),
            "versions": library_versions(),
            "data_fingerprint": catalog.fingerprint,
            "missing_recordings": catalog.missing,
            "skipped_copies": catalog.skipped_copies,
            "unscored_classes": catalog.unscored_classes,
        }
        predictions = pl.concat(outcome.predictions for outcome in outcomes)
        figures = {name: png for outcome in outcomes for name, png in outcome.figures.items()}
        run = write_run(settings, result, predictions, figures)
        mirror.log_figures([run.folder / name for name in figures])
        mirror.log_result(result)
        succeeded = True
        return run
    finally:
        mirror.finish(succeeded)
