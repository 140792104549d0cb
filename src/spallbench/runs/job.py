"""One job, from settings to run folder."""

import logging
from pathlib import Path

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.datasets.loading import load_catalog
from spallbench.datasets.sources import data_root
from spallbench.errors import InputError
from spallbench.runs.building import build
from spallbench.runs.folder import Run, result_header, write_failure, write_run
from spallbench.runs.mirror import Mirror
from spallbench.settings import Settings
from spallbench.splits.audit import Audit, audit_fold
from spallbench.splits.spans import WindowSpec

log = logging.getLogger(__name__)


def run_job(settings: Settings, sweep: str | None = None) -> Run:
    """Any error is recorded in a run folder, then raised. `sweep` names the W&B group."""
    reader = build("data.reader", settings.data.reader)
    root = None if settings.data.simulated else str(data_root(reader, settings.data))
    settings = settings.model_copy(
        update={
            "data": settings.data.model_copy(update={"root": root}),
            "output_dir": str(Path(settings.output_dir).resolve()),
        }
    )
    if settings.data.gain and settings.model.scaling == "window":
        log.warning("Scaling each window undoes data.gain; it matters with model.scaling=none.")
    try:
        mirror = build("logger", settings.logger)
        ratios = settings.split.model_dump(include={"train_ratio", "val_ratio"})
        splitter = build("split", settings.split, **ratios)
        catalog = load_catalog(reader, settings.data, settings.trainer.enable_progress_bar)
        window = WindowSpec(settings.model.window, settings.data.step)
        spans = splitter.split(catalog, window, settings.seed)
        folds = [
            (fold, audit_fold(fold, catalog, splitter))
            for fold in spans.sort("fold", maintain_order=True).partition_by("fold")
        ]
        return _fit_and_score(settings, catalog, folds, mirror, sweep)
    except Exception as error:
        write_failure(settings, str(error) if isinstance(error, InputError) else repr(error))
        raise


def _fit_and_score(
    settings: Settings,
    catalog: Catalog,
    folds: list[tuple[pl.DataFrame, Audit]],
    mirror: Mirror,
    sweep: str | None,
) -> Run:
    # PyTorch takes seconds to import, so mistakes in settings and data are reported before it.
    from spallbench.runs.fold import FoldJob
    from spallbench.runs.hardware import choose_hardware
    from spallbench.runs.identity import fit_hash, fit_identity, library_versions
    from spallbench.runs.result import combine_folds
    from spallbench.windows.datamodule import WindowDataModule

    hardware = choose_hardware(settings.trainer)
    jobs = [
        FoldJob(spans["fold"][0], WindowDataModule(catalog, spans, settings), audit)
        for spans, audit in folds
    ]
    identity = fit_identity(settings, catalog.fingerprint, hardware)
    mirror.start(settings, sweep)
    succeeded = False
    try:
        outcomes = [job.run(identity, hardware, mirror) for job in jobs]
        result = {
            **result_header(settings, "ok"),
            **combine_folds([outcome.record for outcome in outcomes], catalog.classes),
            "saw_test_inputs": False,
            "fit": fit_hash(identity),
            "parameters": jobs[0].parameters,
            **hardware._asdict(),
            "versions": library_versions(),
            "data_fingerprint": catalog.fingerprint,
            "missing_recordings": catalog.missing,
        }
        run = write_run(settings, result, pl.concat(outcome.predictions for outcome in outcomes))
        mirror.log_result(result)
        succeeded = True
        return run
    finally:
        mirror.finish(succeeded)
