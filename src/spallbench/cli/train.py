"""`spallbench train` and `python train.py`."""

import os
import sys
import traceback
from typing import TYPE_CHECKING, Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from spallbench.cli.messages import explain_config_error, print_error, show_notes
from spallbench.cli.sweep import leave_receipt, sweep_name
from spallbench.cli.user_configs import use_config_dirs
from spallbench.errors import InputError
from spallbench.settings import parse_settings

if TYPE_CHECKING:
    from spallbench.runs.folder import Run


def main() -> None:
    # Hydra refuses a flag between overrides, so the overrides go first.
    sys.argv[1:] = sorted(sys.argv[1:], key=lambda word: word.startswith("-") or "=" not in word)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that Hydra's errors arrive below
    try:
        hydra.main("pkg://spallbench.conf", "config", version_base="1.3")(_job)()
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        print_error(explain_config_error(error))
        sys.exit(2)
    except OSError as error:
        print_error(_explain_os_error(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _job(config: DictConfig) -> None:
    job = HydraConfig.get()
    show_notes()
    if job.mode == RunMode.MULTIRUN:
        print(f"Job {job.job.num + 1}: {' '.join(job.overrides.task)}", file=sys.stderr)
        run = _attempt(config, sweep_name())
        leave_receipt(job.job.num, run.folder if run else None)
        if run:
            from spallbench.report.terminal import one_line

            print(f"  {one_line(run)}", file=sys.stderr)
    elif run := _attempt(config, None):
        from spallbench.report.terminal import print_classes, print_comparison

        print(f"  Run folder: {run.folder}", file=sys.stderr)
        print_classes(run)
        print_comparison([run])
    else:
        sys.exit(1)


def _attempt(config: DictConfig, sweep: str | None) -> "Run | None":
    """Run the job, or say why it failed. The rest of a sweep goes on either way."""
    try:
        use_config_dirs(HydraConfig.get().runtime)
        resolved: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        settings = parse_settings(resolved)
        from spallbench.runs.job import run_job

        return run_job(settings, sweep)
    except InputError as error:
        print_error(error)
    except OmegaConfBaseException as error:
        print_error(explain_config_error(error))
    except OSError as error:
        print_error(_explain_os_error(error))
    except Exception:
        traceback.print_exc()
    return None


def _explain_os_error(error: OSError) -> str:
    return f"{error}. Check the path, its permissions and the free disk space."
