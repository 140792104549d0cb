"""Sweeps that are killed, repeated, or run side by side."""

import csv
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from layouts import write_cwru, write_cwru_pair
from spallbench.report.evidence import histories
from spallbench.training.checkpoints import ResumeCheckpoint
from support import SHORT_LIFE, TINY, command, fit_folder, predictions

GRID = [
    "-m",
    "model=wdcnn",
    "split=bearing",
    "split.folds=2",
    "seed=0,1",
    "noise.snr_db=null,0",
    "trainer.max_epochs=6",
    "data.windows_per_class=48",
    "trainer.enable_progress_bar=false",
    "logger=none",
]
# As train.py, but with a checkpoint after each of these short epochs.
EAGER = (
    "import spallbench.training.checkpoints as c, spallbench.cli.train as t; "
    "c._SECONDS_APART = 0; t.main()"
)


def start(folder, *more):
    words = [sys.executable, "-c", EAGER, *GRID, *more, f"output_dir={folder}"]
    return subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def table_in(folder):
    (file,) = folder.glob("reports/*/leaderboard.csv")
    with file.open(encoding="utf-8-sig") as text:
        rows = list(csv.DictReader(text))
    return [{key: cell for key, cell in row.items() if "fit (s)" not in key} for row in rows]


def files_in(folder):
    return {
        file: file.stat().st_mtime_ns
        for file in folder.rglob("*.*")
        if file.name != "sweep.json" and file.is_file()
    }


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    done = command("train", *GRID, f"output_dir={folder}")
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_sweep_killed_at_several_points_ends_with_the_table_of_an_unbroken_one(
    unbroken, tmp_path
):
    logs = []
    for pattern, count in [
        (".drafts/*-0/last.ckpt", 1),  # in the first fit
        (".drafts/*-1/last.ckpt", 1),  # in its second fold
        ("runs/*/result.json", 1),  # between jobs
        ("runs/*/result.json", 4),  # in the report
    ]:
        with start(tmp_path) as process:
            while len([*tmp_path.glob(pattern)]) < count:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.002)
            process.kill()
            logs.append(process.stderr.read())
        assert process.returncode == -9
    assert "Resuming after epoch" in logs[1] and "Resuming after epoch" in logs[2]
    assert "Reusing the fit" in logs[2] and "jobs are finished already" in logs[3]
    done = command("train", *GRID, f"output_dir={tmp_path}")
    assert done.returncode == 0 and "Job " not in done.stderr
    assert table_in(tmp_path) == table_in(unbroken) and not [*tmp_path.rglob("*.ckpt")]


def test_two_sweeps_at_once_share_their_fits_and_both_finish(unbroken, tmp_path):
    with start(tmp_path) as one, start(tmp_path) as other:
        logs = one.communicate()[1] + other.communicate()[1]
    assert (one.returncode, other.returncode) == (0, 0), logs
    assert table_in(tmp_path) == table_in(unbroken) and "Resuming" not in logs
    assert len([*tmp_path.glob("fits/*/*/fit.json")]) == 2 * 2


def test_a_repeated_sweep_touches_nothing_until_the_code_changes(unbroken, tmp_path, monkeypatch):
    before = files_in(unbroken / "runs") | files_in(unbroken / "reports")
    done = command("train", *GRID, f"output_dir={unbroken}")
    assert "4 of 4 jobs are finished already" in done.stderr and "Test scores" in done.stdout
    assert files_in(unbroken / "runs") | files_in(unbroken / "reports") == before
    monkeypatch.setattr("spallbench.runs.identity.source_digest", lambda *_: "edited")
    done = command(
        "train", *GRID, "seed=0", f"output_dir={shutil.copytree(unbroken, tmp_path / 'copy')}"
    )
    assert "Job 2 of 2" in done.stderr and done.stderr.count("Reusing") == 2


def test_edited_recordings_make_a_finished_sweep_refit(tmp_path):
    words = [
        "train",
        "-m",
        *write_cwru_pair(tmp_path / "cwru"),
        *TINY,
        f"output_dir={tmp_path}/out",
    ]
    assert "Job 1" in command(*words).stderr and "Job 1" not in command(*words).stderr
    write_cwru(tmp_path / "cwru" / "105.mat", 105, np.random.default_rng(9).normal(size=24_000))
    again = command(*words).stderr
    assert "Job 1" in again and "Reusing" not in again


class Break(Exception):
    pass


@pytest.mark.parametrize(
    ("task", "saves"),
    [
        (
            [
                "model=mfcnn_gru",
                "model.width=2",
                "noise.train_snr_db=0",
                "trainer.plateau_epochs=1",
            ],
            2,
        ),
        (["model=cnn1d", "model.filters=[4,4,4]"], 2),
        (["model=sdae", "model.pretrain_epochs=3"], 2),
        (
            ["model=vae", "model.pretrain_epochs=2", "model.joint_weight=1"],
            1,
        ),
        (["model=ensemble_ae"], 2),
        (["model=anomaly_transformer", *SHORT_LIFE], 2),
    ],
)
def test_a_resumed_fit_ends_on_the_same_weights(job, tmp_path, monkeypatch, task, saves):
    task = [*task, "trainer.max_epochs=4", "data.windows_per_class=16"]
    monkeypatch.setattr("spallbench.training.checkpoints._SECONDS_APART", 0)
    saved, save = [], ResumeCheckpoint._save_checkpoint

    def save_or_break(checkpoint, trainer, file):
        save(checkpoint, trainer, file)
        saved.append(trainer.current_epoch)
        if len(saved) == saves:
            raise Break

    monkeypatch.setattr(ResumeCheckpoint, "_save_checkpoint", save_or_break)
    with pytest.raises(Break):
        job(*task)
    resumed = job(*task)
    assert len(saved) == len(set(saved)) > saves  # so no epoch ran twice
    whole = job(*task, f"output_dir={tmp_path}/whole")
    np.testing.assert_equal(
        *(dict(np.load(fit_folder(run) / "weights.npz")) for run in (resumed, whole))
    )
    assert predictions(resumed).equals(predictions(whole))
    assert histories(resumed) == histories(whole)
