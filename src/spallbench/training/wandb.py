"""Lightning's W&B logger, made safe to use by default."""

import logging
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pytorch_lightning import loggers

from spallbench.errors import InputError, suggest
from spallbench.training.history import is_own_axis

log = logging.getLogger(__name__)

Records = tuple[list[str], list[list[Any]]]  # headings and rows
_MODES = ("auto", "online", "offline")
_KEY_CHECK_SECONDS = 5
_BAD_KEY = "W&B rejects your API key. Run `wandb login --relogin`, or correct WANDB_API_KEY."
_OUT_OF_REACH = "W&B is out of reach. Check the network and WANDB_BASE_URL."


class WandbLogger(loggers.WandbLogger):
    """Logs to Weights & Biases, and keeps the run offline where it cannot be uploaded.

    Parameters
    ----------
    mode : `auto` is online if you are logged in and the server answers; or `online`, `offline`.
    project, entity, group, name, tags, job_type : as for `wandb.init`.
    save_dir : where the folder `wandb` goes.
    """

    gave_up = False  # so that a sweep waits for the server once, not in every job

    def __init__(
        self,
        project: str = "spallbench",
        entity: str | None = None,
        group: str | None = None,
        mode: str = "auto",
        name: str | None = None,
        save_dir: str = ".",
        tags: list[str] | None = None,
        job_type: str | None = None,
    ) -> None:
        if mode not in _MODES:
            raise InputError(f"logger.mode={mode} is not valid. {suggest(mode, _MODES)}")
        super().__init__(name=name, save_dir=save_dir, project=str(project))
        self.mode, self.curves = mode, set[str]()
        self.about: dict[str, Any] = {"project": str(project), "entity": entity, "name": name}
        self.about["tags"] = tags
        self.about |= {"group": None if group is None else str(group), "job_type": job_type}
        self._run: Any = None

    @property
    def experiment(self) -> Any:
        """The `wandb.Run`, which starts when it is first asked for."""
        if self._run is None:
            self._start()
        return self._run

    def _start(self) -> None:
        # Read on import: without it, W&B's helper process may send crash reports even offline.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        os.environ.setdefault("WANDB_SILENT", "true")
        os.environ.setdefault("WANDB_FINISH_TIMEOUT", "60")  # seconds; by default it never ends
        import wandb

        start_run = partial(
            wandb.init,
            dir=self.save_dir,
            reinit="create_new",
            settings=wandb.Settings(
                console="off",
                x_save_requirements=False,  # listing them would take longer than a small job
                finish_timeout_raises=True,
            ),
            **self.about,
        )
        try:
            self._run = start_run(mode=self.choose_mode())
        except wandb.errors.CommError as error:
            cause = _why_no_run(error)
            if self.mode != "auto":
                raise InputError(f"{cause} Or use logger.mode=offline.") from error
            log.warning("%s Meanwhile, runs are kept offline.", cause)
            WandbLogger.gave_up = True
            self._run = start_run(mode="offline")
        except wandb.Error as error:
            raise InputError(
                "W&B cannot start a run. Check the logger.* settings and WANDB_* variables: a "
                "project's name has at most 128 characters, and none of / \\ # ? % : in it. "
                "logger=none trains without W&B."
            ) from error
        if not self._run.offline and self._run.url:
            log.info("W&B: %s", self._run.url)

    def log_hyperparams(self, params: Any) -> None:
        if self._run is None:  # so that the run never exists without its settings
            self.about["config"] = params
            self._start()
        else:
            self._run.config.update(params, allow_val_change=True)

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        """Curves go by the epoch, or by their own stage's axis. Each fold has its own."""
        values = dict(metrics)
        prefix = f"fold{fold}/" if (fold := values.pop("fold", 0)) else ""
        values.pop("simulated", None)  # a tag says so
        axis = next((name for name in values if is_own_axis(name) or name == "epoch"), None)
        values = {name if name == axis else prefix + name: v for name, v in values.items()}
        for curve in values.keys() - self.curves - {axis} if axis else ():
            self.experiment.define_metric(curve, step_metric=axis)
        self.curves.update(values)
        self.experiment.log(values)

    def log_figures(self, files: list[Path]) -> None:
        """Logs PNG files under `figures/`."""
        run = self.experiment
        import wandb

        if files:
            run.log({f"figures/{file.stem}": wandb.Image(str(file)) for file in files})

    def log_tables(self, tables: dict[str, Records], values: dict[str, Any]) -> None:
        """Logs tables beside plain values. One named `confusion_matrix` is drawn as that."""
        run = self.experiment
        import wandb

        made: dict[str, Any] = {}
        for name, (headings, rows) in tables.items():
            made[name] = wandb.Table([*headings], rows, allow_mixed_types=True)
            if name.endswith("/confusion_matrix"):
                fields = {heading: heading for heading in headings}
                title = {"title": " ".join(["Test windows", *(f"({tag})" for tag in run.tags)])}
                chart = "wandb/confusion_matrix/v1"
                made[name] = wandb.plot_table(chart, made[name], fields, string_fields=title)
        try:
            run.log(values | made)
        except wandb.errors.CommError:  # online, a table is taken only after asking the server
            log.warning("W&B stopped answering, so this run's tables are only in output_dir.")
            run.log(values)

    def finish(self, succeeded: bool) -> None:
        """Ends the run, within a time limit."""
        if self._run is None:
            return
        folder = self._run.settings.sync_dir
        try:
            self._run.finish(exit_code=0 if succeeded else 1)
        except TimeoutError:
            WandbLogger.gave_up = self.mode == "auto"
            log.warning('The upload to W&B took too long. To complete it: wandb sync "%s"', folder)

    def choose_mode(self) -> Any:
        """The `mode` for `wandb.init`."""
        import wandb

        # WANDB_MODE and `wandb offline` say what the user wants everywhere.
        if self.mode == "auto" and (preferred := wandb.setup().settings.mode) != "online":
            return preferred
        if self.mode == "offline" or WandbLogger.gave_up:
            return "offline"
        if wandb.login(prompt=False, verify=False):
            return "online"
        if self.mode == "online":
            raise InputError("logger.mode=online needs an account. Run `wandb login` first.")
        return "offline"


def _why_no_run(error: Exception) -> str:
    """The cause and its remedy. `wandb.init` raises one error for an outage and for a refusal."""
    import wandb

    if isinstance(error, wandb.errors.AuthenticationError):  # a key of the wrong form
        return _BAD_KEY
    try:
        wandb.Api(timeout=_KEY_CHECK_SECONDS)  # which tries the key
    except wandb.Error as refusal:
        response = getattr(refusal.__cause__, "response", None)
        return _BAD_KEY if response and response.http_status in (401, 403) else _OUT_OF_REACH
    return "W&B accepts your key but refuses the run. Check logger.entity and logger.project."
