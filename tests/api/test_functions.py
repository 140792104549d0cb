"""The Python API, as a notebook uses it."""

import doctest
import json
import logging
import os
import random
import shutil
import subprocess
import sys
import warnings
from importlib import import_module
from pathlib import Path

import hydra
import numpy as np
import pytest
import torch
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC
from torch import nn

import spallbench as sb
from layouts import write_noise
from support import REPOSITORY, SHORT_LIFE, TINY, command, reused

QUICK = TINY[1:]
GOOD = [*QUICK, "trainer.max_epochs=8", "data.windows_per_class=128", "trainer.precision=32-true"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return sb.train("wdcnn", "synthetic", tmp_path_factory.mktemp("out"), GOOD)


def test_a_runs_model_is_plain_and_gives_its_predictions(run):
    X, y, meta = sb.BearingDataModule(window=2048).arrays("test")
    assert isinstance(run.model, nn.Sequential) and not run.model.training
    scores = run.model(torch.from_numpy(X)).softmax(dim=1).detach()
    np.testing.assert_allclose(scores, run.predictions["scores"].to_list(), atol=1e-5)
    assert run.metrics["balanced_accuracy"] == pytest.approx(
        balanced_accuracy_score(y, scores.argmax(1))
    )
    assert meta["recording"].to_list() == run.predictions["recording"].to_list()


@pytest.mark.parametrize(
    "task", [["model=idsmm"], ["model=order_net"], ["model=envelope", *SHORT_LIFE]]
)
def test_estimators_and_detectors_load_too(tmp_path, task):
    run = sb.load_run(sb.train(output_dir=tmp_path, overrides=[*QUICK, *task]).folder)
    assert sb.evaluate(run).metrics == run.metrics
    window = run.result["folds"][0]["data_summary"]["window"]
    assert len(run.model(torch.randn(3, 1, window))) == 3


def test_the_command_and_the_function_share_their_runs(run):
    output = run.folder.parent.parent
    done = command("train", "-m", "model=wdcnn", "data=synthetic", *GOOD, f"output_dir={output}")
    assert "1 of 1 jobs are finished already" in done.stderr


def test_a_sweep_gives_its_runs_a_report_and_a_frame(tmp_path):
    words = [*QUICK, "model=wdcnn,knn", "seed=0,1"]
    runs = sb.sweep(words, tmp_path)
    assert [(r.result["model"], r.result["seed"]) for r in runs] == [
        (m, s) for m in ("wdcnn", "knn") for s in (0, 1)
    ]
    assert len([*tmp_path.glob("reports/*/index.html")]) == 1 and sb.sweep(words, tmp_path) == runs
    frame = sb.results(tmp_path).sort("folder")
    by_folder = sorted(runs, key=lambda run: str(run.folder))
    assert frame["balanced_accuracy"].to_list() == [
        r.metrics["balanced_accuracy"] for r in by_folder
    ]
    assert frame["model.hidden"].to_list() == [None, None, 100, 100]
    with pytest.raises(sb.InputError, match="No job was started"):
        sb.sweep([*QUICK, "model=wdcnn", "model.window=2048,99999"], tmp_path / "none")


def test_arrays_go_out_and_come_back(tmp_path):
    source = sb.BearingDataModule(split="bearing", window=512, channels=["DE", "FE"])
    X, y, meta = source.arrays("train")
    data = sb.BearingDataModule.from_arrays(X, y, meta)
    assert data.classes == source.classes and data.audit.shared_sample_fraction == 0
    parts = [data.arrays(role) for role in ("train", "val", "test")]
    back = {
        window.tobytes(): label for part in parts for window, label in zip(*part[:2], strict=True)
    }
    assert back == {window.tobytes(): label for window, label in zip(X, y, strict=True)}

    own = sb.BearingDataModule.from_arrays(X, y, meta, test=source.arrays("test"))
    np.testing.assert_array_equal(own.arrays("test")[0], source.arrays("test")[0])
    run = sb.train(SVC(), own, tmp_path, QUICK)
    X_test, y_test, _ = source.arrays("test")
    assert run.metrics["balanced_accuracy"] == balanced_accuracy_score(
        y_test, run.model.predict(X_test)
    )
    assert run.result["audit"]["shared_bearings"] == 0


def test_rows_that_are_there_twice_are_a_leak():
    X = np.tile(np.random.default_rng(0).normal(size=(10, 256)), (2, 1))
    with pytest.raises(sb.InputError, match="more than one role"):
        sb.BearingDataModule.from_arrays(X, np.arange(20) % 2, fs=1000)


def test_a_model_object_is_copied_for_each_fold_and_never_reused(tmp_path):
    def network():
        return nn.Sequential(nn.Flatten(), nn.Linear(1024, 4))

    given = network()
    before = given[1].weight.clone()
    first, second = (sb.train(given, None, tmp_path, [*QUICK, "split.folds=2"]) for _ in range(2))
    assert torch.equal(given[1].weight, before) and not reused(second)
    assert first.metrics == second.metrics
    with pytest.raises(sb.InputError, match="model_of"):
        second.model  # noqa: B018
    loaded = sb.load_run(second.folder, model=network()).model_of(1)
    torch.testing.assert_close(loaded.state_dict(), second.model_of(1).state_dict())


def test_the_host_program_is_left_as_it_was(tmp_path, capsys):
    def state():
        loggers = [
            logging.getLogger(n) for n in ("", "spallbench", "pytorch_lightning", "hydra.utils")
        ]
        return [
            dict(os.environ), [*sys.path], [*sys.argv], Path.cwd(), [*warnings.filters],
            random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist(),  # noqa: NPY002
            torch.are_deterministic_algorithms_enabled(), torch.get_num_threads(),
            torch.get_default_dtype(),
            [(own.level, own.propagate, own.disabled, [*own.handlers]) for own in loggers],
        ]  # fmt: skip

    sb.train, sb.explain  # noqa: B018, importing libraries sets their own things
    (tmp_path / "config.yaml").write_text("mine: 1")
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
            before = state()
            run = sb.train("wdcnn", None, tmp_path / "out", QUICK, config_dir=tmp_path)
            sb.evaluate(run), sb.explain(run, per_class=1, method="grad_cam"), run.model
            sb.make_module("sdae", sb.BearingDataModule())
            assert state() == before and hydra.compose("config").mine == 1
    finally:
        torch.use_deterministic_algorithms(False)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sb.BearingDataModule("cwr"), "Did you mean cwru"),
        (lambda: sb.BearingDataModule(window=10**6), "Lower window, or"),
        (lambda: sb.BearingDataModule(fold=3), "^fold=3 does not exist"),
        (lambda: sb.BearingDataModule(batch_size=1), "^batch_size=1 is not valid"),
        (lambda: sb.BearingDataModule(chanels="DE"), "chanels"),
        (lambda: sb.BearingDataModule().arrays("tset"), "Did you mean test"),
        (lambda: sb.BearingDataModule.from_arrays(np.ones((4, 99)), [0, 1, 0, 1]), "as fs=12000"),
        (
            lambda: sb.BearingDataModule.from_arrays(np.ones((4, 99)), [0, 1], fs=1),
            "y must have one",
        ),
        (
            lambda: sb.BearingDataModule.from_arrays(np.ones((4, 99, 2)), [0] * 4),
            "swap the last axes",
        ),
        (lambda: sb.make_module("rms", sb.BearingDataModule()), "split='life'"),
        (lambda: sb.make_module(nn.Linear, sb.BearingDataModule()), "model must be a name"),
        (lambda: sb.train(overrides="seed=1"), "takes a list"),
        (lambda: sb.train(overrides=["seed=0,1"]), r"Use sb\.sweep"),
        (lambda: sb.load_run("absent"), "not a run folder"),
        (lambda: sb.diagnose(np.ones(9999), fs=12_000, bearing=6205), "rpm="),
    ],
)
def test_errors_name_the_functions_own_arguments(call, message):
    with pytest.raises(sb.InputError, match=message) as error:
        call()
    assert "--" not in str(error.value)


def test_evaluating_in_noise_equals_a_job_in_that_noise(run):
    noisy = sb.train("wdcnn", "synthetic", run.folder.parent.parent, [*GOOD, "noise.snr_db=-4"])
    assert sb.evaluate(run, overrides=["noise.snr_db=-4"]).metrics == noisy.metrics != run.metrics
    done = command("evaluate", run.folder, "noise.snr_db=-4", "--json")
    assert json.loads(done.stdout)["metrics"] == noisy.metrics


def test_evaluating_on_other_data_skips_what_was_trained_on_and_matches_classes(run):
    again = sb.evaluate(run, data="synthetic")
    assert again.seen_fraction == pytest.approx(0.69, abs=0.02) and again.shared_bearings == 12
    assert again.predictions["start"].min() > 1.38
    other = sb.evaluate(run, data="cwru", simulated=True, simulation={"seconds": 1})
    assert other.classes == run.classes and other.simulated and other.seen_fraction == 0
    table = other.predictions
    expected = balanced_accuracy_score(table["label"], table["predicted"])
    assert other.metrics["balanced_accuracy"] == pytest.approx(expected)
    done = command("evaluate", run.folder, "data=mfpt", "data.simulated=true")
    assert done.returncode == 0 and "(simulated)" in done.stdout


def test_a_detector_is_evaluated_on_another_run_to_failure(tmp_path):
    run = sb.train("rms", None, tmp_path, [*QUICK, *SHORT_LIFE])
    found = sb.evaluate(run, overrides=["data.simulation.seed=1"])
    assert found.metrics["auroc"] > 0.9 and not found.predictions.equals(run.predictions)


def test_explaining_a_run_marks_its_fault_lines(run, tmp_path):
    explanation = sb.explain(run, per_class=1)
    assert explanation.target.tolist() == [0, 1, 2, 3] and len(explanation.fault_lines) == 4
    assert explanation.time_attribution.sum(axis=(1, 2)) == pytest.approx(
        explanation.logit_change, rel=0.1, abs=0.1
    )
    done = command("explain", run.folder, "--method", "grad_cam", "-o", tmp_path / "why.png")
    assert done.returncode == 0 and (tmp_path / "why.png").stat().st_size > 10_000
    assert "exists" in command("explain", run.folder, "-o", tmp_path / "why.png").returncode


def test_a_copied_run_folder_is_loaded_exported_and_rerun(tmp_path, monkeypatch):
    task = write_noise(tmp_path / "old" / "rig", "a/1.npy", "b/1.npy")
    run = sb.train("wdcnn", None, tmp_path / "old" / "out", [*QUICK, *task])
    weights = run.model.state_dict()
    shutil.copytree(run.folder, tmp_path / "new" / "run")
    shutil.copytree(tmp_path / "old" / "rig", tmp_path / "new" / "rig")
    shutil.rmtree(tmp_path / "old")
    monkeypatch.chdir(tmp_path / "new")
    torch.testing.assert_close(sb.load_run("run").model.state_dict(), weights)
    assert sb.load_run("run").history.height == 2
    assert "data.root=" in command("export", "run").returncode
    assert command("export", "run", "data.root=rig").returncode == 0
    assert command("rerun", "run", "data.root=rig").returncode == 0
    assert sb.results()["balanced_accuracy"].to_list() == [run.metrics["balanced_accuracy"]]


@pytest.mark.parametrize(
    ("name", "fold"), [("wdcnn-time", None), ("smm-time", 1), ("rms-life", None)]
)
def test_runs_of_the_first_release_load(tmp_path, monkeypatch, name, fold):
    monkeypatch.chdir(shutil.copytree(REPOSITORY / "tests/released/format1", tmp_path / "copy"))
    run = sb.load_run(next(Path("out/runs").glob(f"folder-{name}-*")))
    assert callable(run.model_of(fold))
    stored = run.predictions.filter(fold=fold or 0)["predicted"]
    assert (sb.evaluate(run, fold=fold).predictions["predicted"] == stored).mean() > 0.95


@pytest.mark.parametrize("module", ["datamodule", "models"])
def test_the_docstrings_examples_hold(module):
    outcome = doctest.testmod(import_module(f"spallbench.api.{module}"))
    assert outcome.attempted and not outcome.failed


def test_importing_is_light_and_typed():
    program = "import spallbench as sb, sys; print(sb.__version__, 'torch' in sys.modules)"
    version, heavy = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert version[0].isdigit() and heavy == "False"
    assert (Path(sb.__file__).parent / "py.typed").exists()
    assert all(getattr(sb, name).__doc__ for name in sb.__all__)


def test_a_runs_features_are_what_its_head_sees(run):
    windows = sb.BearingDataModule(window=2048).examples().signal
    torch.testing.assert_close(run.model.head(run.model.features(windows)), run.model(windows))


def test_y_decides_the_labels_whatever_meta_says():
    data = sb.BearingDataModule()
    (X, y, meta), test = data.arrays("train"), data.arrays("test")[:2]
    assert sb.BearingDataModule.from_arrays(X, y, meta, test=test).classes == data.classes
    binary = sb.BearingDataModule.from_arrays(X, y > 0, meta)
    assert binary.classes == ["0", "1"]
    np.testing.assert_array_equal(binary.catalog.recordings["class_index"], y > 0)


def test_evaluate_leaves_out_arrays_that_the_model_was_fitted_on(run):
    data = sb.BearingDataModule(window=2048)
    train, test = data.arrays("train"), data.arrays("test")
    with pytest.raises(sb.InputError, match="was fitted on them"):
        sb.evaluate(run, sb.BearingDataModule.from_arrays(*train))
    X, labels = np.concatenate([train[0], test[0]]), [*train[2]["label"], *test[2]["label"]]
    for given in (
        sb.BearingDataModule.from_arrays(X, labels, fs=data.fs),
        sb.BearingDataModule.from_arrays(2 * train[0], *train[1:], test=test),
    ):
        found = sb.evaluate(run, given)
        assert found.predictions.height == len(test[0]) and found.shared_sample_fraction is None
    with pytest.raises(sb.InputError, match="from_arrays"):
        sb.evaluate(run, X)


def test_a_run_on_arrays_is_whole_in_its_folder(tmp_path):
    data = sb.BearingDataModule.from_arrays(*sb.BearingDataModule().arrays("train"))
    run = sb.train("knn", data, tmp_path / "out", QUICK)
    shutil.copytree(run.folder, tmp_path / "copy")
    shutil.rmtree(tmp_path / "out")
    assert sb.evaluate(tmp_path / "copy").metrics == run.metrics


def test_objects_that_differ_in_an_option_get_their_own_runs(tmp_path):
    network = nn.Sequential(nn.Flatten(), nn.Linear(1024, 4))
    for network.rate in (0.1, 0.2):
        sb.train(network, sb.BearingDataModule(), tmp_path, QUICK)
    assert sb.results(tmp_path).height == 2
