"""A sweep from its plan to its report: check the grid, run what is left, and collect it."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spallbench.errors import Declined, InputError
from spallbench.report.collecting import Collection, readable
from spallbench.report.plan import Plan, write_plan
from spallbench.runs.job import run_job
from spallbench.settings import Settings
from spallbench.store.folder import StoredRun, read_run, run_folder, superseded_runs
from spallbench.sweeps.checking import Checker
from spallbench.sweeps.launching import launch_order
from spallbench.sweeps.planning import Jobs, PlannedJob


class Outcome(NamedTuple):
    """How a job ended: `ok` with its folder, or `skipped` or `failed` with the reason."""

    status: str
    folder: Path | None = None
    reason: str = ""


class Swept(NamedTuple):
    """A sweep whose jobs have all ended."""

    outcomes: dict[str, Outcome]  # by run name, in the plan's order
    found: Collection
    folder: Path  # of its report


def run_sweep(
    plan: Plan,
    jobs: Jobs,
    run: Callable[[list[PlannedJob]], Sequence[Outcome]],
    remote: bool = False,
) -> Swept:
    """Stores the plan, runs the jobs that have not finished, and gathers all the outcomes.

    `run` gets the jobs that are left, in their order. If any has a mistake, it is not called.
    `remote` says that they run on other machines.
    """
    outcomes = _finished(jobs, remote)
    folder = Path(next(iter(jobs.values())).settings.output_dir, "reports", plan.name)
    write_plan(folder, plan)
    left = [name for name in jobs if name not in outcomes]
    left = [left[n] for n in launch_order([jobs[name].settings for name in left])]
    outcomes |= zip(left, run([jobs[name] for name in left]), strict=True)
    outcomes = {name: outcomes[name] for name in jobs}
    runs = [read_run(outcome.folder) for outcome in outcomes.values() if outcome.folder]
    records = [Path(f"{run_folder(job.settings)}-{outcomes[n].status}") for n, job in jobs.items()]
    failures = [read_run(record) for record in records if record.exists()]
    earlier = superseded_runs(folder.parent.parent, {run.folder.name for run in runs})
    superseded = list(readable(read_run, earlier, []).values())
    return Swept(outcomes, Collection(runs, failures, [plan], [], superseded), folder)


def sweep_job(settings: Settings, sweep: str) -> StoredRun:
    """Runs a job, unless another sweep has done it since, on this node's hardware."""
    return Checker().finished(settings.with_absolute_paths()) or run_job(settings, sweep)


def write_sweep_report(swept: Swept, settings: Settings) -> None:
    """Writes the report, unless the stored one is current. `settings` name a logger for a copy."""
    from spallbench.report.table import as_records
    from spallbench.report.writing import is_current, write_report

    if not is_current(swept.found, swept.folder):
        from spallbench.runs.logging import log_sweep

        written = write_report(swept.found, swept.folder)
        records = {table.name: as_records(table) for table in written.tables}
        log_sweep(settings, swept.found.plans[0].name, records, written.pictures)


def _finished(jobs: Jobs, remote: bool) -> dict[str, Outcome]:
    checker, finished, notes = Checker(remote), {}, logging.getLogger("spallbench")
    level = notes.level
    notes.setLevel(logging.ERROR)  # each job gives its own
    try:
        for name, job in jobs.items():
            with suppress(Declined):  # the job will record that
                if run := checker.finished(job.settings):
                    finished[name] = Outcome("ok", run.folder)
                else:
                    checker.check(job.settings)
    except InputError as error:
        if len(jobs) > 1:
            error.args = (f"{error}\nIn the job {' '.join(job.overrides)}. No job was started.",)
        raise
    finally:
        notes.setLevel(level)
    return finished
