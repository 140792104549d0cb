"""Copies of a run for other tools. The run folder stays the record."""

from pathlib import Path
from typing import Any

import polars as pl

from spallbench.runs.folder import run_name
from spallbench.settings import Settings

Records = tuple[list[str], list[list[Any]]]  # headings and rows


class Mirror:
    """`logger=none`, and the calls that every logger receives."""

    def start(self, settings: Settings, sweep: str | None) -> None:
        """Called once, before training."""

    def log_row(self, fold: int, row: dict[str, float]) -> None:
        """Called for each row of the history, also of a reused fit. Its first key is the axis."""

    def log_figures(self, files: list[Path]) -> None:
        """Called with the run folder's PNG files."""

    def log_result(self, result: dict[str, Any]) -> None:
        """Called with the contents of `result.json`."""

    def finish(self, succeeded: bool) -> None:
        """Called last, whatever happened after `start`."""

    def log_sweep(
        self, settings: Settings, sweep: str, tables: dict[str, Records], figures: list[Path]
    ) -> None:
        """Called on an object of its own, when a sweep has written its report."""


class CsvMirror(Mirror):
    """`<output_dir>/csv/<run>/metrics.csv`: the history, then a row of test metrics."""

    def start(self, settings: Settings, sweep: str | None) -> None:
        self.path = Path(settings.output_dir, "csv", run_name(settings), "metrics.csv")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.simulated = settings.simulated
        self.rows: list[dict[str, Any]] = []

    def log_row(self, fold: int, row: dict[str, float]) -> None:
        self._append({"fold": fold, **row})

    def log_result(self, result: dict[str, Any]) -> None:
        self._append({f"test/{name}": value for name, value in result["metrics"].items()})

    def _append(self, row: dict[str, Any]) -> None:
        self.rows.append({"simulated": self.simulated, **row})
        pl.DataFrame(self.rows, infer_schema_length=None).write_csv(self.path)
