"""scripts/check_bundles.py tries every model; these stand for each way of converting one."""

import json
import sys

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from scipy import signal, special
from scipy.io import savemat
from scipy.spatial.distance import mahalanobis

from impacts import textbook
from spallbench import diagnose
from spallbench.building import build
from spallbench.cli import main as command
from spallbench.datasets.inspection import raw_samples
from spallbench.datasets.loading import load
from spallbench.datasets.selection import select
from spallbench.deploy.bundles.archive import packed, read_bundle
from spallbench.deploy.bundles.out_of_distribution import ClassGaussians
from spallbench.deploy.bundles.predictor import Predictor
from spallbench.deploy.exporting.calibration import fitted_temperature, observe
from spallbench.deploy.exporting.export import export
from spallbench.deploy.exporting.options import Compression
from spallbench.diagnosis.recording import from_file
from spallbench.errors import InputError
from spallbench.runs.job import run_job
from spallbench.store.finished import open_fold
from support import SHORT_LIFE, TINY, predictions, settings_for, windows_for

EXACT = "trainer.precision=32-true"


def recordings(*overrides):
    data = settings_for(*overrides).data
    loaded = load(select(build("data", data), data), progress_bar=False)
    return {item.recording.name: np.array(raw_samples(item, 0)) for item in loaded}


def saved(bundle, folder):
    (path := folder / "model.spall").write_bytes(packed(bundle))
    return path


@pytest.fixture(scope="module")
def wdcnn(tmp_path_factory):
    more = ["trainer.max_epochs=12", "data.windows_per_class=128", "data.select.specimen=3"]
    return run_job(settings_for(*TINY, *more, f"output_dir={tmp_path_factory.mktemp('out')}"))


@pytest.fixture
def run_export(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["spallbench", "export", *map(str, words)])
        command.main()
        return capsys.readouterr().out

    return call


@pytest.mark.parametrize(
    "task",
    [
        ["model=mfcnn_gru", "model.blocks=1", "model.adabn=true", "data.channels=[DE,FE]"],
        ["model=ensemble_ae", "model.window=512", "data.classes=[healthy,outer]"],
        ["model=idsmm", "data.classes=[healthy,outer]"],
        ["model=order_net", "data.channels=[DE,FE]", "data.windows_per_class=8"],
        ["model=feature_forest", "model.n_estimators=10"],
    ],
    ids=lambda task: task[0],
)
def test_a_classifiers_bundle_gives_the_probabilities_of_its_run(job, tmp_path, monkeypatch, task):
    monkeypatch.setattr(
        "spallbench.tasks.classification.autoencoding.AutoencoderClassifier.figures", lambda *_: {}
    )
    task = [*task, EXACT, "data.select.specimen=3"]
    run, windows = job(*task), windows_for(*task)
    bundle, figures = export(open_fold(run, None, ""))
    predictor = Predictor.load(saved(bundle, tmp_path))
    scores = observe(predictor, windows.test_dataloader()).scores
    recorded = np.array(predictions(run)["scores"].to_list())
    assert special.softmax(scores, axis=1) == pytest.approx(recorded, abs=5e-3)
    assert figures[-1].agreement == 1


@pytest.mark.parametrize("task", [["model=envelope"], ["model=ae_detector", "model.bands=32"]])
def test_a_detectors_bundle_scores_and_flags_snapshots_as_its_run(job, tmp_path, monkeypatch, task):
    monkeypatch.setattr("spallbench.tasks.detection.judging._figures", lambda *_: {})
    run, snapshots = job(*task, *SHORT_LIFE), recordings(*SHORT_LIFE)
    path = saved(export(open_fold(run, None, "")).bundle, tmp_path)
    verdicts = set()
    for row in predictions(run)[::8].iter_rows(named=True):
        found = diagnose(snapshots[row["recording"]], fs=12_000, model=path)
        assert found.score == pytest.approx(row["scores"][0], rel=0.01)
        verdicts.add((row["predicted"], found.verdict))
    assert verdicts == {("healthy", "normal"), ("faulty", "anomalous")}
    with pytest.raises(InputError, match="threshold holds only"):
        export(open_fold(run, None, ""), Compression(precision="int8"))


def test_a_bundle_resamples_votes_and_knows_what_it_does_not_know(wdcnn, run_export, tmp_path):
    assert "validation" in run_export(wdcnn.folder, "-o", "w.spall")
    signals = recordings()
    doubled = signal.resample_poly(signals["outer_3_1800rpm"], 2, 1)
    found = diagnose(doubled, fs=24_000, model="w.spall")
    assert (found.verdict, found.faults, sum(found.votes.values())) == ("outer", ["outer"], 11)
    assert found.notes == ["resampled from 24000 to 12000 Hz"]
    for strange in (signals["inner_1_1800rpm"], np.random.default_rng(0).normal(size=24_000)):
        found = diagnose(strange, fs=12_000, model="w.spall")
        assert found.verdict == "uncertain" and "unlike" in found.reason
    assert "shorter" in diagnose(doubled[:3000], fs=24_000, model="w.spall").reason
    before = (tmp_path / "w.spall").read_bytes()
    with pytest.raises(SystemExit, match="exists"):
        run_export(wdcnn.folder, "-o", "w.spall", "--int8")
    assert (tmp_path / "w.spall").read_bytes() == before
    assert str(tmp_path.parent).encode() not in (graph := read_bundle(tmp_path / "w.spall").graph)
    assert b"site-packages" not in graph and b"BatchNormalization" not in graph


def test_int8_is_smaller_and_as_accurate(wdcnn, run_export):
    _, plain, small = json.loads(run_export(wdcnn.folder, "--int8", "--json"))["forms"]
    assert small["size"] < plain["size"] / 2
    assert small["test_accuracy"] >= plain["test_accuracy"] - 0.03


def test_pruned_weights_stay_zero_through_fine_tuning_and_fp16(wdcnn):
    options = Compression(prune=0.4, fine_tune=1, precision="fp16", fuse=False)
    bundle, (_, plain, pruned) = export(open_fold(wdcnn, None, ""), options)
    graph = onnx.load_from_string(bundle.graph).graph
    kernels = [numpy_helper.to_array(t) for t in graph.initializer if len(t.dims) in (2, 4)]
    assert len(kernels) == 7 and {kernel.dtype.name for kernel in kernels} == {"float16"}
    wanted = [0.4 * (kernel.size >= 4096) for kernel in kernels]
    assert [np.mean(kernel == 0) for kernel in kernels] == pytest.approx(wanted, abs=0.01)
    assert sum(node.op_type == "BatchNormalization" for node in graph.node) == 6
    assert pruned.size < 0.6 * plain.size and pruned.test_accuracy > 0.9


def test_export_says_what_it_needs(job, run_export, tmp_path):
    run = job("model=msmm", "model.input.dimension=4", "split=condition", "data.select.specimen=3")
    with pytest.raises(SystemExit, match=r"folds 0, 1, 2\. Choose one with --fold"):
        run_export(run.folder)
    assert f"{run.folder.name}-fold2.spall" in run_export(run.folder, "--fold", 2)
    with pytest.raises(SystemExit, match="not a run folder"):
        run_export(tmp_path)
    (tmp_path / "out/fits" / run.result["fit"] / "fold1/weights.npz").write_bytes(b"PK")
    with pytest.raises(SystemExit, match="missing or damaged"):
        run_export(run.folder, "--fold", 1)


def test_the_temperature_undoes_overconfidence_and_stays_finite_without_errors():
    rng = np.random.default_rng(0)
    logits = 2 * rng.standard_normal((5000, 4))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # draws from the softmax
    assert fitted_temperature(3 * logits, labels) == pytest.approx(3, rel=0.05)
    temperature = fitted_temperature(np.array([[1.0, 0]] * 98), np.zeros(98, int))
    assert special.expit(1 / temperature) == pytest.approx(0.99, abs=1e-4)


def test_the_distance_is_mahalanobis():
    rng = np.random.default_rng(0)
    points = rng.standard_normal((4000, 2)) @ [[2, 1], [0, 1]]
    labels, inverse = np.zeros(len(points), int), np.linalg.inv(np.cov(points.T))
    oracle = np.array([mahalanobis(point, points.mean(axis=0), inverse) for point in points])
    own = ClassGaussians.fit(points, labels).distances(points, labels)
    assert own == pytest.approx(oracle / np.median(oracle), rel=0.01)


def test_an_order_net_bundle_names_a_new_machines_fault_by_its_lines_only(job, tmp_path):
    run = job("model=order_net", "data.windows_per_class=8", "data.classes=[inner,outer]")
    options = {
        "fs": 16_000,
        "rpm": 1500,
        "model": saved(export(open_fold(run, None, ""))[0], tmp_path),
    }
    for part in ("inner", "outer"):
        assert diagnose(textbook(part), **options).verdict == part
    assert diagnose(textbook(), **options).verdict == "uncertain"


def test_several_runs_are_listed_with_what_tells_them_apart(job, run_export):
    runs = job(), job("noise.snr_db=4")
    with pytest.raises(SystemExit, match=f"{runs[1].folder.name}  noise.snr_db=4"):
        run_export(*(run.folder for run in runs))


def test_a_missing_rate_is_not_blamed_on_the_channels(tmp_path):
    noise = np.random.default_rng(0).normal(size=(2, 5000))
    savemat(file := tmp_path / "a.mat", {"X1_DE_time": noise[0], "X1_FE_time": noise[1]})
    with pytest.raises(InputError, match="sampling rate"):
        from_file(file, [], ["DE"], None)
