"""`spallbench train` and `python train.py`."""

import os
import sys
import traceback
from typing import TYPE_CHECKING

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from spallbench.cli.arguments import for_hydra
from spallbench.cli.messages import CONFIG_ERRORS, explain, print_error, show_notes
from spallbench.cli.sweep import Receipt, leave_receipt, sweep_name
from spallbench.cli.user_configs import use_config_dirs
from spallbench.composing import settings_from
from spallbench.errors import Declined, InputError

if TYPE_CHECKING:
    from spallbench.runs.folder import Run


def main() -> None:
    sys.argv[1:] = for_hydra(sys.argv[1:])
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that Hydra's errors arrive below
    try:
        hydra.main("pkg://spallbench.conf", "config", version_base="1.3")(_job)()
    except (*CONFIG_ERRORS, OSError, ValueError) as error:
        print_error(explain(error, sys.argv[1:]))
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _job(config: DictConfig) -> None:
    job = HydraConfig.get()
    show_notes()
    if job.mode == RunMode.MULTIRUN:
        print(f"Job {job.job.num + 1}: {' '.join(job.overrides.task)}", file=sys.stderr)
        status, run = _attempt(config, sweep_name())
        leave_receipt(Receipt(job.job.num + 1, status, run and str(run.folder)))
        if run:
            from spallbench.report.terminal import one_line

            print(f"  {one_line(run)}", file=sys.stderr)
    elif run := _attempt(config, None)[1]:
        from spallbench.report.terminal import print_comparison, print_details

        print(f"  Run folder: {run.folder}", file=sys.stderr)
        print_details(run)
        print_comparison([run])
    else:
        sys.exit(1)


def _attempt(config: DictConfig, sweep: str | None) -> "tuple[str, Run | None]":
    """Run the job, or say why not. The rest of a sweep goes on either way."""
    try:
        use_config_dirs(HydraConfig.get().runtime)
        settings = settings_from(config)
        from spallbench.runs.job import run_job

        return "ok", run_job(settings, sweep)
    except Declined as reason:
        print(f"Skipped: {reason}", file=sys.stderr)
        return "skipped", None
    except (InputError, OSError, *CONFIG_ERRORS) as error:
        print_error(explain(error, []))
    except Exception:
        traceback.print_exc()
    return "failed", None
