"""Collects a sweep's jobs, wherever the launcher ran them, and ends with their table."""

import os
import shutil
import sys
import time
import uuid
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from spallbench.cli.messages import print_error

# In the environment, since launchers hand that on to their workers.
_SWEEP_FOLDER = "SPALLBENCH_SWEEP_FOLDER"


def sweep_name() -> str:
    return Path(os.environ[_SWEEP_FOLDER]).name


def leave_receipt(job: int, run_folder: Path | None) -> None:
    """`run_folder` is None for a job that failed."""
    receipts = Path(os.environ[_SWEEP_FOLDER])
    receipts.mkdir(parents=True, exist_ok=True)
    (receipts / str(job)).write_bytes(os.fsencode(run_folder or ""))


class SweepSummary(Callback):
    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        name = f"sweep-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
        self.receipts = Path(str(config.output_dir), ".drafts", name).resolve()
        os.environ[_SWEEP_FOLDER] = str(self.receipts)

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        from spallbench.report.terminal import print_classes, print_comparison
        from spallbench.runs.folder import read_run

        folders = {int(file.name): file.read_bytes() for file in self.receipts.iterdir()}
        shutil.rmtree(self.receipts)
        failed = sorted(job + 1 for job, folder in folders.items() if not folder)
        try:
            runs = [read_run(Path(os.fsdecode(f))) for _, f in sorted(folders.items()) if f]
            if len(runs) == 1:
                print_classes(runs[0])
            if runs:
                print(f"Run folders are in {runs[0].folder.parent}", file=sys.stderr)
                print_comparison(runs)
        finally:
            # Hydra turns any other exception of a callback into a warning.
            if failed:
                numbers = ", ".join(map(str, failed))
                print_error(f"{len(failed)} of {len(folders)} jobs failed (see job {numbers}).")
                sys.exit(1)
