"""What the first release stored still opens."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.io import wavfile

import spallbench
from spallbench.deploy.bundles.predictor import Predictor
from spallbench.store.folder import read_run
from support import TINY, command

STORED = Path(__file__).parent / "format1"
VERDICTS = json.loads((STORED / "bundles" / "verdicts.json").read_text())


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    return lambda name: next(Path("out/runs").glob(f"folder-{name}-*"))


def test_a_report_shows_every_run_with_its_score(stored):
    assert command("report", "out").returncode == 0
    board = pl.read_csv("out/report/leaderboard.csv")
    scores = {
        run.result["model"]: 100 * run.result["metrics"]["balanced_accuracy"]
        for run in map(read_run, map(stored, ["wdcnn-time", "smm-time", "linear_svm-rig"]))
    }
    shown = dict(board.select("model", "balanced accuracy").rows())
    assert shown == pytest.approx(scores, abs=0.01)
    assert "skipped" in Path("out/report/unfinished.md").read_text()
    for sweep in Path("out/reports").iterdir():
        assert command("report", sweep).returncode == 0


@pytest.mark.parametrize(
    ("name", "options"),
    [("wdcnn-time", []), ("smm-time", ["--fold", 1]), ("linear_svm-rig", []), ("rms-life", [])],
)
def test_each_run_exports_and_agrees_with_its_predictions(stored, name, options):
    done = command("export", stored(name), *options, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["forms"][1]["agreement"] > 0.95


def test_a_run_exports_after_files_were_added_and_guesses_no_fault(stored):
    noise = np.random.default_rng(0).standard_normal(8000).astype(np.float32)
    wavfile.write("rig/healthy/later.wav", 4000, noise)
    assert command("export", stored("wdcnn-time"), "-o", "a.spall").returncode == 0
    assert Predictor.load(Path("a.spall")).manifest.faults == [[], ["inner"], ["inner"], None]


def test_a_new_job_starts_from_a_stored_fit_and_a_rerun_keeps_the_stored_result(stored):
    folder = stored("wdcnn-time")
    before = read_run(folder)
    window = before.config["model"]["window"]
    task = ["data=folder", "data.root=rig", f"model.window={window}", *TINY, "output_dir=out"]
    sizes = [f"model.{key}={before.config['model'][key]}" for key in ("hidden",)]
    done = command("train", *task, *sizes, f"transfer.start_from={folder}")
    assert done.returncode == 0 and "Cannot check" not in done.stderr, done.stderr
    assert command("rerun", folder).returncode == 0
    assert before.result in [read_run(own).result for own in Path("out/runs").iterdir()]


@pytest.mark.parametrize(("model", "file"), [(m, f) for m in VERDICTS for f in VERDICTS[m]])
def test_a_bundle_gives_the_verdict_that_it_gave(model, file):
    found = spallbench.diagnose(STORED / file, model=STORED / "bundles" / f"{model}.spall")
    expected = VERDICTS[model][file]
    assert found.verdict == expected["verdict"]
    assert found.probabilities == pytest.approx(expected["probabilities"], abs=1e-3)
    assert (found.score or 0) == pytest.approx(expected["score"] or 0, rel=1e-3)
