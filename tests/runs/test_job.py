import json
import shutil

import numpy as np
import polars as pl
import pytest
import torch
from sklearn import metrics

from layouts import write_cwru, write_cwru_pair
from spallbench.digests import PACKAGE
from spallbench.errors import InputError
from spallbench.runs.job import run_job
from spallbench.store.folder import read_run
from support import fit_folder, predictions, reused, settings_for


def test_the_run_folder_keeps_its_contract(job):
    run = job("noise.snr_db=-5")
    assert read_run(run.folder) == run
    result = run.result
    stated = {"format": 1, "status": "ok", "model": "wdcnn", "data": "synthetic", "split": "time"}
    stated |= {"seed": 0, "simulated": True, "saw_test_inputs": False, "parameters": 53_904}
    assert {key: result[key] for key in stated} == stated
    assert result["noise"] == {"snr_db": -5, "train_snr_db": None}
    assert result["audit"] == {
        "shared_sample_fraction": 0,
        "shared_recordings": 36,
        "shared_conditions": 3,
        "shared_bearings": 12,
    }
    windows = result["windows"]
    assert [windows[key] for key in ("train", "val", "test")] == [128, 36, 36 * (7200 // 2048)]
    assert windows["seconds"] == 2048 / 12_000
    assert windows["per_class"]["ball"] == {"train": 32, "val": 9, "test": 27}
    assert result["versions"]["torch"] == torch.__version__
    assert "simulated" in run.folder.name

    table = predictions(run)
    assert table.height == table.select("recording", "start").n_unique() == windows["test"]
    assert table["start"].min() == 1.4 and table["simulated"].all()
    labels = [result["classes"].index(name) for name in table["label"]]
    scores = np.array(table["scores"].to_list())
    assert result["metrics"]["accuracy"] == (table["label"] == table["predicted"]).mean() < 1
    assert result["metrics"]["auroc"] == pytest.approx(
        metrics.roc_auc_score(labels, scores, multi_class="ovr"), abs=1e-6
    )


def test_test_data_cannot_move_the_weights(job, tmp_path):
    task = write_cwru_pair(tmp_path / "cwru")
    before = job(*task)
    expected = predictions(before)
    for number in (105, 118):
        samples = write_cwru(tmp_path / "cwru" / f"{number}.mat", number)
        samples[16_800:] = 1000 * np.sin(number * np.arange(7200))
        write_cwru(tmp_path / "cwru" / f"{number}.mat", number, samples)
    after = job(*task)
    assert after.result["fit"] != before.result["fit"]
    assert not predictions(after).equals(expected)
    old, new = (dict(np.load(fit_folder(run) / "weights.npz")) for run in (before, after))
    np.testing.assert_equal(new, old)


@pytest.mark.parametrize(
    "change",
    ["noise.snr_db=0", "logger=csv", "trainer.enable_progress_bar=true", "model.name=renamed"],
)
def test_what_cannot_change_a_fit_reuses_it(job, change):
    first, second = job(), job(change)
    assert reused(second) and second.result["fit"] == first.result["fit"]


@pytest.mark.parametrize(
    "change",
    [
        "seed=1",
        "noise.train_snr_db=0",
        "data.batch_size=32",
        "data.simulation.seed=1",
        "split=random",
        "split.train_ratio=0.6",
        "model.hidden=50",
        "trainer.max_epochs=3",
    ],
)
def test_what_can_change_a_fit_gets_a_new_fit_and_folder(job, change):
    first, second = job(), job(change)
    assert not reused(second) and second.folder != first.folder


def test_moved_files_reuse_the_fit(job, tmp_path):
    task = write_cwru_pair(tmp_path / "cwru")
    job(*task)
    assert reused(job(*task, f"data.root={shutil.move(tmp_path / 'cwru', tmp_path / 'moved')}"))


def test_the_precision_really_used_identifies_the_fit(job, monkeypatch):
    monkeypatch.setattr("spallbench.runs.hardware.has_bf16", lambda device: False)
    assert job().result["precision"] == "32-true"
    assert reused(job("trainer.precision=32-true"))
    monkeypatch.setattr("spallbench.runs.hardware.has_bf16", lambda device: True)
    assert not reused(job())


def test_new_library_versions_or_package_source_refit(job, monkeypatch, tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "package", symlinks=True)
    job()
    monkeypatch.setattr("spallbench.runs.identity.PACKAGE", package)
    assert reused(job())
    (package / "models" / "scaling.py").write_text("edited = True")
    during_the_edit = job()
    assert not reused(during_the_edit)
    monkeypatch.setattr("spallbench.digests._FIRST_SEEN", {})  # as in a new process
    assert job().result["fit"] != during_the_edit.result["fit"]
    monkeypatch.setattr("spallbench.runs.identity.version", lambda name: "99")
    assert not reused(job())


@pytest.mark.parametrize("name", ["weights.npz", "fit.json"])
def test_a_damaged_fit_is_made_again(job, name):
    first = job()
    file = fit_folder(first) / name
    file.write_bytes(file.read_bytes()[:500])
    second = job()
    assert not reused(second) and second.result["metrics"] == first.result["metrics"]


def test_a_failure_is_recorded_and_loses_nothing(job, tmp_path):
    task = write_cwru_pair(tmp_path / "cwru")
    good = job(*task)
    (good.folder / "notes.txt").write_text("mine")
    (tmp_path / "cwru" / "105.mat").write_bytes(b"")
    with pytest.raises(InputError):
        job(*task)
    assert read_run(good.folder) == good
    (failed,) = good.folder.parent.glob("*-failed")
    record = json.loads((failed / "result.json").read_text())
    assert record["status"] == "failed" and "105.mat is empty" in record["reason"]
    job(*write_cwru_pair(tmp_path / "cwru"))
    assert not failed.exists() and (good.folder / "notes.txt").exists()


def test_the_csv_logger_has_each_epoch_and_the_test_metrics(job, tmp_path):
    job()
    run = job("logger=csv")
    table = pl.read_csv(tmp_path / "out" / "csv" / run.folder.name / "metrics.csv")
    assert table["epoch"].to_list() == [1, 2, None]
    assert table["test/f1"][2] == run.result["metrics"]["f1"]


def test_wdcnn_reaches_99_percent_on_real_cwru_with_defaults(real_cwru, tmp_path):
    run = run_job(settings_for(*real_cwru, "model=wdcnn", "logger=none", f"output_dir={tmp_path}"))
    assert run.result["metrics"]["balanced_accuracy"] >= 0.99
    assert not run.result["simulated"]
