"""Collects a sweep's jobs, wherever the launcher ran them, and ends with their table."""

import json
import os
import shutil
import sys
import time
import uuid
from pathlib import Path
from typing import Any, NamedTuple

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from spallbench.cli.messages import print_error
from spallbench.errors import listed

# In the environment, since launchers hand that on to their workers.
_SWEEP_FOLDER = "SPALLBENCH_SWEEP_FOLDER"


def sweep_name() -> str:
    return Path(os.environ[_SWEEP_FOLDER]).name


class Receipt(NamedTuple):
    job: int
    status: str
    run_folder: str | None


def leave_receipt(receipt: Receipt) -> None:
    folder = Path(os.environ[_SWEEP_FOLDER])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / str(receipt.job)).write_text(json.dumps(receipt))


class SweepSummary(Callback):
    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        name = f"sweep-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
        self.receipts = Path(str(config.output_dir), ".drafts", name).expanduser().resolve()
        os.environ[_SWEEP_FOLDER] = str(self.receipts)

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        receipts = sorted(Receipt(*json.loads(f.read_text())) for f in self.receipts.glob("*"))
        shutil.rmtree(self.receipts, ignore_errors=True)
        folders = [Path(receipt.run_folder) for receipt in receipts if receipt.run_folder]
        failed, skipped = (
            [r.job for r in receipts if r.status == s] for s in ("failed", "skipped")
        )
        try:
            if folders:
                _print_tables(folders)
            if skipped:
                print(
                    f"{len(skipped)} of {len(receipts)} jobs skipped (see job {listed(skipped)})."
                )
        finally:
            # Hydra turns any other exception of a callback into a warning.
            if failed:
                print_error(
                    f"{len(failed)} of {len(receipts)} jobs failed (see job {listed(failed)})."
                )
            elif not folders:
                print_error("No job of this sweep gave a result.")
            if failed or not folders:
                sys.exit(1)


def _print_tables(folders: list[Path]) -> None:
    from spallbench.report.terminal import print_comparison, print_details
    from spallbench.runs.folder import read_run

    runs = [read_run(folder) for folder in folders]
    print(f"Run folders are in {folders[0].parent}", file=sys.stderr)
    if len(runs) == 1:
        print_details(runs[0])
    print_comparison(runs)
