"""`train -m`: check the grid, run what is not done yet, and report."""

import logging
import re
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from spallbench.cli.job import Outcome, launched_job, sweep_job
from spallbench.cli.messages import explain, print_error
from spallbench.composing import GridComposer
from spallbench.digests import digest
from spallbench.errors import Declined, InputError, suggest
from spallbench.report.collecting import Collection
from spallbench.report.plan import Plan, write_plan
from spallbench.report.scores import TITLES
from spallbench.report.table import as_records
from spallbench.report.writing import PAGE, is_current, write_report
from spallbench.runs.building import build
from spallbench.runs.folder import Run, read_run, run_folder, run_name
from spallbench.runs.job import with_absolute_paths
from spallbench.settings import Settings
from spallbench.sweeps.checking import Checker
from spallbench.sweeps.grid import Job, changes, plan_jobs, swept_values
from spallbench.sweeps.launching import launch, launch_order, needs_launcher


def run_sweep(context: HydraContext, config: DictConfig, arguments: list[str]) -> None:
    plan, jobs = _planned(context, config, arguments)
    _check_metrics(plan)
    outcomes = _checked(jobs)
    first = next(iter(jobs.values()))[1]
    folder = Path(first.output_dir, "reports", plan.name)
    write_plan(folder, plan)

    left = [name for name in jobs if name not in outcomes]
    left = [left[n] for n in launch_order([jobs[name][1] for name in left])]
    if outcomes:
        print(f"{len(outcomes)} of {len(jobs)} jobs are finished already.", file=sys.stderr)
    outcomes |= zip(left, _run(context, config, plan.name, [jobs[n] for n in left]), strict=True)

    runs = [read_run(done) for name in jobs if (done := outcomes[name].folder)]
    _report(Collection(runs, _records_of_failure(jobs, outcomes), [plan], []), folder, first)
    _exit_status(jobs, outcomes)


def _planned(
    context: HydraContext, config: DictConfig, arguments: list[str]
) -> tuple[Plan, dict[str, tuple[Job, Settings]]]:
    """The jobs are keyed by their run folders' names, so none is there twice."""
    design: Any = OmegaConf.to_container(config.hydra.sweeper, resolve=True)
    params = [f"{key}={'null' if v is None else v}" for key, v in design["params"].items()]
    own, given = (swept_values(words, context.config_loader) for words in (params, arguments))
    jobs: dict[str, tuple[Job, Settings]] = {}
    composer = GridComposer(config, context.config_loader)
    for job in plan_jobs(design["cases"], own, given):
        settings = with_absolute_paths(composer.settings(job.overrides))
        if settings.simulated and "data" in job.labels:
            job.labels["data"] += " (simulated)"
        jobs.setdefault(run_name(settings), (job, settings))
    if not jobs:
        raise InputError("No job is in this sweep. Give each key at least one value.")
    experiment, places = (
        config.hydra.runtime.choices.experiment,
        {n: j.labels for n, (j, _) in jobs.items()},
    )
    words = f"{experiment or 'sweep'}-{next(iter(jobs.values()))[1].data.name}"
    plan = Plan(
        name=re.sub(r"[^\w-]", "_", f"{words[:100]}-{digest(places)[:6]}"),
        # Without paths, since the page is for passing on.
        command=[
            f"{key}={','.join(values)}"
            for key, values in given.items()
            if key not in ("output_dir", "data.root")
        ],
        jobs=places,
        experiment=experiment,
        changes=changes(design["cases"], own, given) if experiment else [],
        across=design["across"],
        metrics=design["metrics"],
    )
    return plan, jobs


def _check_metrics(plan: Plan) -> None:
    for metric in plan.metrics:
        if metric not in TITLES:
            raise InputError(f"hydra.sweeper.metrics has {metric}. {suggest(metric, TITLES)}")


def _checked(jobs: dict[str, tuple[Job, Settings]]) -> dict[str, Outcome]:
    """The jobs that are finished. If any other has a mistake, none starts."""
    checker, finished = Checker(), {}
    logging.getLogger("spallbench").setLevel(logging.ERROR)  # each job gives its own notes
    for name, (job, settings) in jobs.items():
        try:
            with suppress(Declined):  # the job will record that
                if run := checker.finished(settings):
                    finished[name] = Outcome("ok", run.folder)
                else:
                    checker.check(settings)
        except (InputError, OSError) as error:
            which = f"\nIn the job {' '.join(job.overrides)}. No job was started."
            raise InputError(explain(error, []) + which * (len(jobs) > 1)) from error
    return finished


def _run(
    context: HydraContext, config: DictConfig, sweep: str, jobs: list[tuple[Job, Settings]]
) -> list[Outcome]:
    if not (jobs and needs_launcher(config)):
        run = partial(sweep_job, sweep, len(jobs))
        return [run(number, job.overrides, settings) for number, (job, settings) in enumerate(jobs)]
    overrides, settings = [job.overrides for job, _ in jobs], [own for _, own in jobs]
    try:
        return launch(context, config, partial(launched_job, sweep, len(jobs)), overrides, settings)
    except RuntimeError as error:  # joblib's and submitit's, when a worker is killed
        print_error(f"{str(error).strip()}\nRepeat the command to run what is left.")
        sys.exit(1)


def _records_of_failure(
    jobs: dict[str, tuple[Job, Settings]], outcomes: dict[str, Outcome]
) -> list[Run]:
    folders = [
        Path(f"{run_folder(settings)}-{outcomes[name].status}")
        for name, (_, settings) in jobs.items()
    ]
    return [read_run(folder) for folder in folders if folder.exists()]


def _report(found: Collection, folder: Path, settings: Settings) -> None:
    from spallbench.report.detectors import print_alarms
    from spallbench.report.experiment import experiment_tables, tabled_runs
    from spallbench.report.terminal import print_comparison, print_details, print_table

    (plan,), runs = found.plans, found.runs
    if runs:
        print(f"Run folders are in {runs[0].folder.parent}", file=sys.stderr)
    if len(runs) == 1:
        print_details(runs[0])
    tabled = tabled_runs(plan, runs)
    print_comparison([run for run in runs if run not in tabled])
    if tabled and tabled[0].result["task"] == "detection":
        print_alarms(tabled)
    for number, table in reversed([*enumerate(experiment_tables(plan, runs))]):
        print_table(table._replace(notes=[]) if number else table)
    if not is_current(found, folder):
        written = write_report(found, folder)
        records = {table.name: as_records(table) for table in written.tables}
        build("logger", settings.logger).log_sweep(settings, plan.name, records, written.pictures)
    print(f"\nDashboard: {folder / PAGE}")


def _exit_status(jobs: dict[str, tuple[Job, Settings]], outcomes: dict[str, Outcome]) -> None:
    """Repeats each failure, since a cluster or a long log may have hidden it."""
    statuses = [outcomes[name].status for name in jobs]
    if skipped := statuses.count("skipped"):
        print(f"{skipped} of {len(jobs)} jobs skipped.")
    for name, (job, _) in jobs.items():
        if outcomes[name].status == "failed" and len(jobs) > 1:
            print(f"Failed: {' '.join(job.overrides)}\n  {outcomes[name].reason}", file=sys.stderr)
    if failed := statuses.count("failed"):
        print_error(f"{failed} of {len(jobs)} jobs failed.")
    elif "ok" not in statuses:
        print_error("No job of this sweep gave a result.")
    if failed or "ok" not in statuses:
        sys.exit(1)
