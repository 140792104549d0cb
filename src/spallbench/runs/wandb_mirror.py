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


class WandbMirror(Mirror):
    out_of_reach = False  # so that a sweep waits for the server once, not in every job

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

        self.run.log(
            {
                f"tables/{name}": wandb.Table([*headings], rows, allow_mixed_types=True)
                for name, (headings, rows) in tables.items()
            }
        )
        self.log_figures(figures)
        self.finish(succeeded=True)

    def _start(self, settings: Settings, sweep: str | None, **about: Any) -> None:
        # Read on import: without it, W&B's helper process may send crash reports even offline.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        os.environ.setdefault("WANDB_SILENT", "true")
        import wandb

        start_run = partial(
            wandb.init,
            project=str(self.project),
            entity=self.entity,
            group=sweep if self.group is None else str(self.group),
            tags=["simulated"] if settings.simulated else None,
            dir=settings.output_dir,
            reinit="create_new",
            # Listing every installed package would take longer than a small job.
            settings=wandb.Settings(console="off", x_save_requirements=False),
            **about,
        )
        try:
            self.run = start_run(mode=self.choose_mode())
        except wandb.Error as error:
            cause = str(error).splitlines()[0]
            if self.mode != "auto" or not isinstance(error, wandb.errors.CommError):
                raise InputError(
                    f"W&B could not start a run: {cause}\nCheck the logger.* settings."
                ) from error
            log.warning("W&B is out of reach, so runs are kept offline: %s", cause)
            WandbMirror.out_of_reach = True
            self.run = start_run(mode="offline")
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
        self.run.log(
            {
                **{f"test/{name}": value for name, value in result["metrics"].items()},
                **{f"audit/{name}": value for name, value in result["audit"].items()},
                **(_class_tables(result) if result["task"] == "classification" else {}),
                "parameters": result["parameters"],
                "saw_test_inputs": result["saw_test_inputs"],
                "fit": result["fit"],
            }
        )

    def finish(self, succeeded: bool) -> None:
        self.run.finish(exit_code=0 if succeeded else 1)

    def choose_mode(self) -> Any:
        import wandb

        # WANDB_MODE and `wandb offline` say what the user wants everywhere.
        if self.mode == "auto" and (preferred := wandb.setup().settings.mode) != "online":
            return preferred
        if self.mode == "offline" or WandbMirror.out_of_reach:
            return "offline"
        if wandb.login(prompt=False, verify=False):
            return "online"
        if self.mode == "online":
            raise InputError("logger.mode=online needs an account. Run `wandb login` first.")
        return "offline"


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
