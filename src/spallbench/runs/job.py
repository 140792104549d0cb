"""One job, from settings to run folder."""

import logging
from typing import TYPE_CHECKING, Any

import polars as pl

from spallbench.digests import digest
from spallbench.errors import Declined, reason_of
from spallbench.runs.building import build
from spallbench.runs.fit_store import fit_hash
from spallbench.runs.folder import RECORDINGS, Run, result_header, write_failure, write_run
from spallbench.runs.memory import import_for_good
from spallbench.runs.mirror import Mirror
from spallbench.runs.preparation import Prepared, prepare
from spallbench.settings import Settings
from spallbench.settings.models import DetectorSettings

if TYPE_CHECKING:
    from spallbench.runs.fold import FoldJob
    from spallbench.runs.hardware import Hardware

log = logging.getLogger(__name__)


def run_job(settings: Settings, sweep: str | None = None) -> Run:
    """Any error is recorded in a run folder, then raised. `sweep` names the W&B group."""
    settings = settings.with_absolute_paths()
    if settings.data.gain and settings.model.scaling == "window":
        log.warning("Scaling each window undoes data.gain; it matters with model.scaling=none.")
    try:
        mirror = build("logger", settings.logger)
        prepared = prepare(settings)
        # PyTorch takes seconds to import, so mistakes in settings and data are reported before it.
        import_for_good("spallbench.runs.fold")
        from spallbench.runs.hardware import own_share

        with own_share(settings):
            return _fit_and_score(settings, prepared, mirror, sweep)
    except Exception as error:
        status = "skipped" if isinstance(error, Declined) else "failed"
        write_failure(settings, status, reason_of(error))
        raise


def _fit_and_score(
    settings: Settings, prepared: Prepared, mirror: Mirror, sweep: str | None
) -> Run:
    from spallbench.runs.identity import library_versions
    from spallbench.runs.result import combine_folds

    catalog, jobs = prepared.catalog, fold_jobs(prepared)
    hardware = jobs[0].hardware
    # Built now, so that a mistake in the model's settings starts no logger.
    parameters = jobs[0].unfitted.parameter_count()
    identity = checked_identity(settings, jobs)
    mirror.start(settings, sweep)
    succeeded = False
    try:
        records, tables, figures = zip(
            *(job.run(identity, mirror, len(jobs) > 1) for job in jobs), strict=True
        )
        result = {
            **result_header(settings, "ok"),
            **jobs[0].summarise(records),
            "classes": catalog.classes,
            **combine_folds(records),
            **prepared.facts,
            "saw_test_inputs": settings.model.adabn,
            "fit": fit_hash(identity),
            "fit_revision": identity["revision"],
            "code": digest([identity["source"], identity["versions"]])[:8],
            "parameters": parameters,
            **hardware._asdict(),
            "versions": library_versions(),
            "data_fingerprint": catalog.fingerprint,
            "missing_recordings": catalog.missing,
            "skipped_copies": catalog.skipped_copies,
            "unscored_classes": catalog.unscored_classes,
        }
        joined = {name: pl.concat(own[name] for own in tables if name in own) for name in tables[0]}
        joined[RECORDINGS] = pl.DataFrame({"recording": catalog.listed})
        pictures = {name: png for own in figures for name, png in own.items()}
        run = write_run(settings, result, joined, pictures)
        mirror.log_figures([run.folder / f"{name}.png" for name in pictures])
        mirror.log_result(result)
        succeeded = True
        return run
    finally:
        mirror.finish(succeeded)


def checked_identity(settings: Settings, jobs: "list[FoldJob]") -> dict[str, Any]:
    """The identity of the job's fit: of a new revision, if the stored one is of another model.

    That happens when a model depends on something that no hash covers.
    """
    from spallbench.runs.identity import fit_identity

    identity = fit_identity(settings, jobs[0].windows.catalog.fingerprint, jobs[0].hardware)
    while any(job.finds_stale(identity) for job in jobs):
        log.info("Not reusing the fit %s: the model has changed since.", fit_hash(identity))
        identity["revision"] += 1
    if identity["nonce"]:
        log.info("No fit is reused, since the model's source is not in a file.")
    return identity


def fold_jobs(prepared: Prepared, hardware: "Hardware | None" = None) -> "list[FoldJob]":
    from spallbench.runs.hardware import hardware_for
    from spallbench.windows.datamodule import WindowDataModule

    settings, catalog = prepared.settings, prepared.catalog
    kind, hardware = _kind_of_fold(settings), hardware or hardware_for(settings)
    return [
        kind(fold, WindowDataModule(catalog, fold.spans, settings), hardware)
        for fold in prepared.folds
    ]


def _kind_of_fold(settings: Settings) -> "type[FoldJob]":
    if isinstance(settings.model, DetectorSettings):
        from spallbench.runs.detector_fold import DetectorFold

        return DetectorFold
    from spallbench.runs.classifier_fold import ClassifierFold

    return ClassifierFold
