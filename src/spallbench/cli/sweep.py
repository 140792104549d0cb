"""`train -m`: check the grid, run what is not done yet, and report."""

import logging
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from hydra.types import HydraContext
from omegaconf import DictConfig

from spallbench.cli.job import Outcome, launched_job, sweep_job
from spallbench.cli.messages import explain, print_error
from spallbench.errors import Declined, InputError
from spallbench.report.plan import write_plan
from spallbench.sweeps.launching import is_remote, launch, launch_order, needs_launcher
from spallbench.sweeps.planning import Jobs, PlannedJob, plan_sweep


def run_sweep(context: HydraContext, config: DictConfig, arguments: list[str]) -> None:
    plan, jobs = plan_sweep(context.config_loader, config, arguments)
    # Only now, so that a mistake in the command line is reported without waiting for it.
    from spallbench.cli.sweep_summary import summarise

    outcomes = _checked(jobs, is_remote(config))
    folder = Path(next(iter(jobs.values())).settings.output_dir, "reports", plan.name)
    write_plan(folder, plan)

    left = [name for name in jobs if name not in outcomes]
    left = [left[n] for n in launch_order([jobs[name].settings for name in left])]
    if outcomes:
        print(f"{len(outcomes)} of {len(jobs)} jobs are finished already.", file=sys.stderr)
    outcomes |= zip(left, _run(context, config, plan.name, [jobs[n] for n in left]), strict=True)
    summarise(plan, jobs, outcomes, folder)


def _checked(jobs: Jobs, remote: bool) -> dict[str, Outcome]:
    """The jobs that are finished. If any other has a mistake, none starts."""
    from spallbench.sweeps.checking import Checker

    checker, finished = Checker(remote), {}
    logging.getLogger("spallbench").setLevel(logging.ERROR)  # each job gives its own notes
    for name, (overrides, settings) in jobs.items():
        try:
            with suppress(Declined):  # the job will record that
                if run := checker.finished(settings):
                    finished[name] = Outcome("ok", run.folder)
                else:
                    checker.check(settings)
        except (InputError, OSError) as error:
            which = f"\nIn the job {' '.join(overrides)}. No job was started."
            raise InputError(explain(error, []) + which * (len(jobs) > 1)) from error
    return finished


def _run(
    context: HydraContext, config: DictConfig, sweep: str, jobs: list[PlannedJob]
) -> list[Outcome]:
    if not (jobs and needs_launcher(config)):
        run = partial(sweep_job, sweep, len(jobs))
        return [run(number, *job) for number, job in enumerate(jobs)]
    overrides, settings = zip(*jobs, strict=True)
    try:
        return launch(context, config, partial(launched_job, sweep, len(jobs)), overrides, settings)
    except RuntimeError as error:  # joblib's and submitit's, when a worker is killed
        print_error(f"{str(error).strip()}\nRepeat the command to run what is left.")
        sys.exit(1)
