"""How a sweep ends: its tables, its report and its exit status."""

import sys
from pathlib import Path

from spallbench.cli.job import Outcome
from spallbench.cli.messages import print_error
from spallbench.report.collecting import Collection, readable
from spallbench.report.views import view_of
from spallbench.report.experiment import experiment_tables, tabled_runs
from spallbench.report.plan import Plan
from spallbench.report.table import as_records
from spallbench.report.terminal import print_comparison, print_details, print_table
from spallbench.report.writing import PAGE, is_current, write_report
from spallbench.building import build
from spallbench.store.folder import read_run, run_folder, superseded_runs
from spallbench.settings import Settings
from spallbench.sweeps.planning import Jobs


def summarise(plan: Plan, jobs: Jobs, outcomes: dict[str, Outcome], folder: Path) -> None:
    runs = [read_run(done) for name in jobs if (done := outcomes[name].folder)]
    records = [Path(f"{run_folder(job.settings)}-{outcomes[n].status}") for n, job in jobs.items()]
    failures = [read_run(record) for record in records if record.exists()]
    earlier = superseded_runs(folder.parent.parent, {run.folder.name for run in runs})
    found = Collection(runs, failures, [plan], [], list(readable(read_run, earlier, []).values()))
    _report(found, folder, next(iter(jobs.values())).settings)
    _exit_on_failures(jobs, outcomes)


def _report(found: Collection, folder: Path, settings: Settings) -> None:
    (plan,), runs = found.plans, found.runs
    if runs:
        print(f"Run folders are in {runs[0].folder.parent}", file=sys.stderr)
    if len(runs) == 1:
        print_details(runs[0])
    tabled = tabled_runs(plan, runs)
    print_comparison([run for run in runs if run not in tabled])
    if tabled:
        view_of(tabled[0]).print_after_scores(tabled)
    for number, table in reversed([*enumerate(experiment_tables(plan, runs))]):
        print_table(table._replace(notes=[]) if number else table)
    if not is_current(found, folder):
        written = write_report(found, folder)
        records = {table.name: as_records(table) for table in written.tables}
        build("logger", settings.logger).log_sweep(settings, plan.name, records, written.pictures)
    print(f"\nDashboard: {folder / PAGE}")


def _exit_on_failures(jobs: Jobs, outcomes: dict[str, Outcome]) -> None:
    """Repeats each failure, since a cluster or a long log may have hidden it."""
    statuses = [outcomes[name].status for name in jobs]
    if skipped := statuses.count("skipped"):
        print(f"{skipped} of {len(jobs)} jobs skipped.")
    for name, job in jobs.items():
        if outcomes[name].status == "failed" and len(jobs) > 1:
            print(f"Failed: {' '.join(job.overrides)}\n  {outcomes[name].reason}", file=sys.stderr)
    if failed := statuses.count("failed"):
        print_error(f"{failed} of {len(jobs)} jobs failed.")
    elif "ok" not in statuses:
        print_error("No job of this sweep gave a result.")
    if failed or "ok" not in statuses:
        sys.exit(1)
