"""One Weights & Biases run for each job."""

import logging
import os
from functools import partial
from pathlib import Path
from typing import Any

from spallbench.errors import InputError, suggest
from spallbench.runs.folder import run_name
from spallbench.runs.mirror import Mirror, Records
from spallbench.settings import Settings

log = logging.getLogger(__name__)

_MODES = ("auto", "online", "offline")
_KEY_CHECK_SECONDS = 5
_BAD_KEY = "W&B rejects your API key. Run `wandb login --relogin`, or correct WANDB_API_KEY."
_OUT_OF_REACH = "W&B is out of reach. Check the network and WANDB_BASE_URL."


class WandbMirror(Mirror):
    gave_up = False  # so that a sweep waits for the server once, not in every job

    def __init__(self, project: str, entity: str | None, group: str | None, mode: str) -> None:
        if mode not in _MODES:
            raise InputError(f"logger.mode={mode} is not valid. {suggest(mode, _MODES)}")
        self.project, self.entity, self.group, self.mode = project, entity, group, mode

    def start(self, settings: Settings, sweep: str | None) -> None:
        self._start(settings, sweep, name=run_name(settings), config=settings.model_dump())

    def log_sweep(
        self, settings: Settings, sweep: str, tables: dict[str, Records], figures: list[Path]
    ) -> None:
        self._start(settings, sweep, name=sweep, job_type="report")
        import wandb

        as_tables = {
            f"tables/{name}": wandb.Table([*headings], rows, allow_mixed_types=True)
            for name, (headings, rows) in tables.items()
        }
        self._log_with_tables({}, as_tables)
        self.log_figures(figures)
        self.finish(succeeded=True)

    def _start(self, settings: Settings, sweep: str | None, **about: Any) -> None:
        # Read on import: without it, W&B's helper process may send crash reports even offline.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        os.environ.setdefault("WANDB_SILENT", "true")
        os.environ.setdefault("WANDB_FINISH_TIMEOUT", "60")  # seconds; by default it never ends
        import wandb

        start_run = partial(
            wandb.init,
            project=str(self.project),
            entity=self.entity,
            group=sweep if self.group is None else str(self.group),
            tags=["simulated"] if settings.simulated else None,
            dir=settings.output_dir,
            reinit="create_new",
            settings=wandb.Settings(
                console="off",
                x_save_requirements=False,  # listing them would take longer than a small job
                finish_timeout_raises=True,
            ),
            **about,
        )
        try:
            self.run = start_run(mode=self.choose_mode())
        except wandb.errors.CommError as error:
            cause = _why_no_run(error)
            if self.mode != "auto":
                raise InputError(f"{cause} Or use logger.mode=offline.") from error
            log.warning("%s Meanwhile, runs are kept offline.", cause)
            WandbMirror.gave_up = True
            self.run = start_run(mode="offline")
        except wandb.Error as error:
            raise InputError(
                "W&B cannot start a run. Check the logger.* settings and WANDB_* variables: a "
                "project's name has at most 128 characters, and none of / \\ # ? % : in it. "
                "logger=none trains without W&B."
            ) from error
        self.curves: set[str] = set()
        if not self.run.offline and self.run.url:
            log.info("W&B: %s", self.run.url)

    def log_row(self, fold: int, row: dict[str, float]) -> None:
        prefix = f"fold{fold}/" if fold else ""
        axis, *names = row
        values = {prefix + name: row[name] for name in names}
        for curve in values.keys() - self.curves:
            self.run.define_metric(curve, step_metric=axis)
        self.curves.update(values)
        self.run.log({axis: row[axis], **values})

    def log_figures(self, files: list[Path]) -> None:
        import wandb

        if files:
            self.run.log({f"figures/{file.stem}": wandb.Image(str(file)) for file in files})

    def log_result(self, result: dict[str, Any]) -> None:
        values = {
            **{f"test/{name}": value for name, value in result["metrics"].items()},
            **{f"audit/{name}": value for name, value in result["audit"].items()},
            "parameters": result["parameters"],
            "saw_test_inputs": result["saw_test_inputs"],
            "fit": result["fit"],
        }
        tables = _class_tables(result) if result["task"] == "classification" else {}
        self._log_with_tables(values, tables)

    def _log_with_tables(self, values: dict[str, Any], tables: dict[str, Any]) -> None:
        """Online, a table is the one thing that W&B takes only after asking its server."""
        import wandb

        try:
            self.run.log(values | tables)
        except wandb.errors.CommError:
            log.warning("W&B stopped answering, so this run's tables are only in output_dir.")
            self.run.log(values)

    def finish(self, succeeded: bool) -> None:
        folder = self.run.settings.sync_dir
        try:
            self.run.finish(exit_code=0 if succeeded else 1)
        except TimeoutError:
            WandbMirror.gave_up = self.mode == "auto"
            log.warning('The upload to W&B took too long. To complete it: wandb sync "%s"', folder)

    def choose_mode(self) -> Any:
        import wandb

        # WANDB_MODE and `wandb offline` say what the user wants everywhere.
        if self.mode == "auto" and (preferred := wandb.setup().settings.mode) != "online":
            return preferred
        if self.mode == "offline" or WandbMirror.gave_up:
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


def _class_tables(result: dict[str, Any]) -> dict[str, Any]:
    import wandb

    classes, report = result["classes"], result["per_class"]
    cells = [
        [true, predicted, count]
        for true, counts in zip(classes, result["confusion_matrix"], strict=True)
        for predicted, count in zip(classes, counts, strict=True)
    ]
    # The columns of wandb.plot.confusion_matrix, which would count the windows again.
    columns = ["Actual", "Predicted", "nPredictions"]
    chart = wandb.plot_table(
        "wandb/confusion_matrix/v1",
        wandb.Table(list(columns), cells),
        fields={column: column for column in columns},
        string_fields={"title": "Test windows" + " (simulated)" * result["simulated"]},
    )
    per_class = wandb.Table(
        ["class", *report[classes[0]]], [[name, *report[name].values()] for name in classes]
    )
    return {"test/confusion_matrix": chart, "test/per_class": per_class}
