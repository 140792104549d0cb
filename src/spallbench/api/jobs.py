"""`train` and `sweep`."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from hydra import compose

from spallbench.api.datamodule import BearingDataModule, datamodule_in
from spallbench.api.host import ConfigDirs, as_a_guest, as_overrides, checked_overrides
from spallbench.api.models import settings_with
from spallbench.api.runs import Run, as_run
from spallbench.composing import use_config_dirs
from spallbench.errors import Declined, InputError, reason_of
from spallbench.overrides import for_hydra, is_sweep
from spallbench.runs.job import run_job
from spallbench.sweeps.planning import PlannedJob, plan_sweep
from spallbench.sweeps.running import Outcome, run_sweep, sweep_job, write_sweep_report
from spallbench.tasks.data import with_window


def train(
    model: Any = None,
    data: str | BearingDataModule | None = None,
    output_dir: str | PathLike | None = None,
    overrides: Sequence[str] = (),
    *,
    split: str | None = None,
    seed: int | None = None,
    config_dir: ConfigDirs = None,
) -> Run:
    """Runs one job, as `spallbench train` does, and returns its run.

    Parameters
    ----------
    model : a name, an `nn.Module`, a `LightningModule` or a scikit-learn classifier. Each fold
        trains a copy of an object, and no stored fit is reused for it.
    data : a data set's name, or a `BearingDataModule`. The job runs all its folds, unless it was
        made with `fold=`.
    output_dir : where the run folder goes. By default `multirun_outputs`.
    overrides : any other settings, as on the command line.
    split, seed : short for those two overrides.
    config_dir : a folder with your own options and their code.

    Examples
    --------
    >>> run = train("wdcnn", "cwru", "out", ["trainer.max_epochs=2"])  # doctest: +SKIP
    >>> run.metrics["balanced_accuracy"], run.folder, run.model  # doctest: +SKIP
    """
    given = datamodule_in(data)
    if not getattr(model, "takes_steps", True):
        raise InputError("This module is for a Trainer of your own. Give train the model's name.")
    words = [*given.overrides] if given else [f"data={data}"] if data else []
    words += [
        f"{key}={value}" for key, value in (("split", split), ("seed", seed)) if value is not None
    ]
    words += as_overrides({"output_dir": output_dir} if output_dir else {})
    words += checked_overrides(overrides)
    config_dir = config_dir or (given.config_dir if given else None)
    with as_a_guest(config_dir, overrides=words):
        settings = settings_with(model, words)
        if given and not isinstance(model, str) and not any("model.window=" in w for w in words):
            settings = with_window(settings, given.window)
        return as_run(run_job(given.job_settings(settings) if given else settings), config_dir)


def sweep(
    overrides: Sequence[str],
    output_dir: str | PathLike | None = None,
    *,
    config_dir: ConfigDirs = None,
) -> list[Run]:
    """Runs a job for each combination of values, as `spallbench train -m` does, with a report.

    Finished jobs are not repeated. A mistake in any job is raised before the first one starts.
    A job that fails later is recorded, and its error is raised once the others have run.

    Parameters
    ----------
    overrides : as on the command line; comma-separated values are swept.
    output_dir : where the runs and the report go. By default `multirun_outputs`.
    config_dir : a folder with your own options and their code.

    Returns the runs, without those that a protocol declined.

    Examples
    --------
    >>> runs = sweep(["model=wdcnn,cnn1d", "seed=0,1"], "out")  # doctest: +SKIP
    >>> results("out").group_by("model").mean()  # doctest: +SKIP
    """
    words = checked_overrides(overrides) + as_overrides(
        {"output_dir": output_dir} if output_dir else {}
    )
    if any(word.startswith("hydra/launcher") for word in words):
        raise InputError("sb.sweep runs its jobs in this process. For a launcher, use train -m.")
    errors: list[tuple[PlannedJob, Exception]] = []

    def attempt(job: PlannedJob) -> Outcome:
        try:
            return Outcome("ok", sweep_job(job.settings, plan.name).folder)
        except Declined as reason:
            return Outcome("skipped", reason=str(reason))
        except Exception as error:
            errors.append((job, error))
            return Outcome("failed", reason=reason_of(error))

    with as_a_guest(config_dir, overrides=words) as loader:
        fixed = [word for word in for_hydra(words) if not is_sweep(word)]
        config = compose("config", fixed, return_hydra_config=True)
        use_config_dirs(config.hydra.runtime)
        plan, jobs = plan_sweep(loader, config, [w for w in words if not w.startswith("hydra")])
        swept = run_sweep(plan, jobs, lambda left: [*map(attempt, left)])
        write_sweep_report(swept, next(iter(jobs.values())).settings)
        for job, error in errors:
            error.add_note(
                f"In the job {' '.join(job.overrides)}; {len(errors)} of {len(jobs)} failed."
            )
            raise error
        if not swept.found.runs:
            raise Declined(next(iter(swept.outcomes.values())).reason)
    return [as_run(run, config_dir) for run in swept.found.runs]
