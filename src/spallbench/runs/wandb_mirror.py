"""One Weights & Biases run for each job."""

import logging
import os
from typing import Any

from spallbench.errors import InputError, suggest
from spallbench.runs.folder import run_name
from spallbench.runs.mirror import Mirror
from spallbench.settings import Settings

log = logging.getLogger(__name__)

_MODES = ("auto", "online", "offline")


class WandbMirror(Mirror):
    def __init__(self, project: str, entity: str | None, group: str | None, mode: str) -> None:
        if mode not in _MODES:
            raise InputError(f"logger.mode={mode} is not valid. {suggest(mode, _MODES)}")
        self.project, self.entity, self.group, self.mode = project, entity, group, mode

    def start(self, settings: Settings, sweep: str | None) -> None:
        # Read on import: without it, W&B's helper process may send crash reports even offline.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        os.environ.setdefault("WANDB_SILENT", "true")
        import wandb

        try:
            self.run = wandb.init(
                project=str(self.project),
                entity=self.entity,
                group=sweep if self.group is None else str(self.group),
                name=run_name(settings),
                tags=["simulated"] if settings.data.simulated else None,
                config=settings.model_dump(),
                dir=settings.output_dir,
                mode=self._choose_mode(),
                reinit="create_new",
                settings=wandb.Settings(console="off"),
            )
        except wandb.Error as error:
            raise InputError(
                f"W&B could not start a run: {error}\nAdd logger.mode=offline to go without it."
            ) from error
        self.run.define_metric("*", step_metric="epoch")
        if not self.run.offline and self.run.url:
            log.info("W&B: %s", self.run.url)

    def log_epoch(self, fold: int, row: dict[str, float]) -> None:
        prefix = f"fold{fold}/" if fold else ""
        self.run.log({name if name == "epoch" else prefix + name: row[name] for name in row})

    def log_result(self, result: dict[str, Any]) -> None:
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
        self.run.log(
            {
                **{f"test/{name}": value for name, value in result["metrics"].items()},
                **{f"audit/{name}": value for name, value in result["audit"].items()},
                "test/confusion_matrix": chart,
                "test/per_class": per_class,
                "parameters": result["parameters"],
                "fit": result["fit"],
            }
        )

    def finish(self, succeeded: bool) -> None:
        self.run.finish(exit_code=0 if succeeded else 1)

    def _choose_mode(self) -> Any:
        import wandb

        # WANDB_MODE and `wandb offline` say what the user wants everywhere.
        if self.mode == "auto" and (preferred := wandb.setup().settings.mode) != "online":
            return preferred
        if self.mode == "offline":
            return "offline"
        if wandb.login(prompt=False, verify=False):
            return "online"
        if self.mode == "online":
            raise InputError("logger.mode=online needs an account. Run `wandb login` first.")
        return "offline"
