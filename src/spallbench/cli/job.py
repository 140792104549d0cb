"""One job as a command runs it: in this process or in a launcher's."""

import shlex
import sys
import traceback
from collections.abc import Sequence

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from spallbench.cli.messages import explain, print_error, show_notes
from spallbench.composing import settings_from, use_config_dirs
from spallbench.errors import Declined, InputError
from spallbench.overrides import CONFIG_ERRORS
from spallbench.settings import Settings
from spallbench.sweeps.running import Outcome, sweep_job


def single_job(config: DictConfig) -> None:
    """Hydra's task function for a job outside a sweep."""
    show_job(_settings_of(config))


def show_job(settings: Settings) -> None:
    """Runs one job and prints its result. Exits with status 1 if there is none."""
    if not (folder := _attempt(settings, None).folder):
        sys.exit(1)
    from spallbench.report.terminal import print_comparison, print_details
    from spallbench.store.folder import read_run

    run = read_run(folder)
    print(f"  Run folder: {folder}", file=sys.stderr)
    print_details(run)
    print_comparison([run])
    print(
        f"\nFor its figures: {shlex.join(['spallbench', 'report', str(folder)])}", file=sys.stderr
    )


def launched_job(sweep: str, count: int, config: DictConfig) -> Outcome:
    """Hydra's task function for one of a sweep's `count` jobs."""
    job = HydraConfig.get()
    return numbered_job(sweep, count, job.job.num, job.overrides.task, _settings_of(config))


def numbered_job(
    sweep: str, count: int, number: int, overrides: Sequence[str], settings: Settings
) -> Outcome:
    """Runs job `number` of a sweep, counted from 0, and prints its overrides and result."""
    from spallbench.report.terminal import one_line
    from spallbench.store.folder import read_run

    print(f"Job {number + 1} of {count}: {' '.join(overrides)}", file=sys.stderr)
    outcome = _attempt(settings, sweep)
    if outcome.folder:
        print(f"  {one_line(read_run(outcome.folder))}", file=sys.stderr)
    return outcome


def _settings_of(config: DictConfig) -> Settings:
    use_config_dirs(HydraConfig.get().runtime)
    return settings_from(config)


def _attempt(settings: Settings, sweep: str | None) -> Outcome:
    """Run the job, or say why not. The rest of a sweep goes on either way."""
    from spallbench.runs.job import run_job

    show_notes()
    try:
        return Outcome("ok", (sweep_job(settings, sweep) if sweep else run_job(settings)).folder)
    except Declined as reason:
        print(f"Skipped: {reason}", file=sys.stderr)
        return Outcome("skipped", reason=str(reason))
    except (InputError, OSError, *CONFIG_ERRORS) as error:
        print_error(message := explain(error, []))
        return Outcome("failed", reason=message)
    except Exception as error:
        traceback.print_exc()
        return Outcome("failed", reason=repr(error))
