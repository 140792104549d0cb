"""Helpers that the tests share."""

import logging
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl

from spallbench.building import build
from spallbench.cli.main import main
from spallbench.composing import compose_settings
from spallbench.datasets.catalog import SIGNAL_SCHEMA, Catalog
from spallbench.datasets.loading import load_catalog
from spallbench.runs.hardware import Hardware
from spallbench.runs.preparation import prepare
from spallbench.runs.training import train
from spallbench.tasks.task import task_of

REPOSITORY = Path(__file__).parent.parent
TINY = [
    "model=wdcnn",
    "trainer.max_epochs=2",
    "data.windows_per_class=32",
    "trainer.enable_progress_bar=false",
    "logger=none",
]
SHORT_LIFE = [
    "data=synthetic_life",
    "data.snapshots=100",
    "data.simulation.seconds=0.25",
    "data.onset=0.8",
    "data.strength=[2,3]",
    "split.healthy_until=0.6",
]


def settings_for(*overrides):
    """Later overrides of a key replace earlier ones."""
    last = {str(override).partition("=")[0]: str(override) for override in overrides}
    return compose_settings(list(last.values()))


def catalog_for(*overrides):
    data = settings_for(*overrides).data
    return load_catalog(build("data", data), data)


def samples_of(catalog, recording):
    row = catalog.recordings.filter(recording=recording).row(0, named=True)
    return np.array(catalog.samples[:, row["offset"] : row["offset"] + row["length"]])


def counting_catalog(lengths, fs=12_000.0, origins=None, bearings=2):
    """Two alternating classes. Each sample's value is its own position in the catalog."""
    offsets = np.cumsum([0, *lengths])
    rows = [
        {
            "recording": f"r{n}",
            "bearing": f"b{n % bearings}",
            "condition": f"c{n // 2}",
            "label": "ab"[n % 2],
            "fs": fs,
            "length": length,
            "offset": int(offsets[n]),
            "digest": f"d{n}",
            "held_out": n == len(lengths) - 1,
            "origin": origins[n] if origins else n,
            "origin_start": 0,
        }
        for n, length in enumerate(lengths)
    ]
    samples = np.arange(offsets[-1], dtype=np.float32)[None]
    return Catalog(pl.DataFrame(rows, schema=SIGNAL_SCHEMA), samples, ["a", "b"])


def train_py(*arguments, cwd):
    """Run the command as a user would, with no terminal to answer a prompt."""
    return subprocess.run(
        [sys.executable, REPOSITORY / "train.py", *map(str, arguments)],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


def command(*arguments):
    """Run `spallbench` in this process, which has imported PyTorch already."""
    stdout, stderr, code = StringIO(), StringIO(), 0
    words = ["spallbench", *map(str, arguments)]
    with patch("sys.argv", words), redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
        finally:
            logger = logging.getLogger("spallbench")
            logger.handlers, logger.propagate = [], True
            logger.setLevel(logging.NOTSET)
    return subprocess.CompletedProcess(words, code, stdout.getvalue(), stderr.getvalue())


def windows_for(*overrides):
    """The first fold's data module, as in a job with `TINY` and these settings."""
    settings, catalog, folds, _ = prepare(settings_for(*TINY, *overrides))
    data = task_of(settings).datamodule(settings, catalog, folds[0].spans)
    data.settings = settings
    return data


def fit(module, data, device="cpu", precision="32-true", **options):
    """Trains as a job does, on what `windows_for` gave."""
    with TemporaryDirectory() as folder:
        return train(
            module, data, data.settings, Hardware(device, precision), Path(folder), **options
        )


def predictions(run):
    return pl.read_parquet(run.folder / "predictions.parquet")


def fit_folder(run):
    return run.folder.parent.parent / "fits" / run.result["fit"] / "fold0"


def reused(run):
    return run.result["folds"][0]["fit_reused"]
