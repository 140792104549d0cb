import json
import sys
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view
from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline

from layouts import write_cwru, write_cwru_pair
from spallbench.errors import InputError
from spallbench.models.features import MatrixScaler, SymplecticTransform
from spallbench.models.matrix_machines import IDSMM
from spallbench.report.terminal import one_line
from spallbench.runs.job import run_job
from spallbench.tasks.classification.estimator_state import from_arrays, to_arrays
from spallbench.tasks.classification.pipeline import class_probabilities
from support import fit_folder, predictions, settings_for, train_py, windows_for

X = np.random.default_rng(0).standard_normal((90, 4))
Y = X[:, :3].argmax(axis=1)


@pytest.mark.parametrize("size", ["data.windows_per_class=20", "split.train_size=24"])
def test_a_job_equals_a_pipeline_on_each_training_window_once(job, size):
    run, windows = job("model=idsmm", size), windows_for("model=idsmm", size)
    view = sliding_window_view(windows.catalog.samples[0], 2048)
    offsets = windows.catalog.recordings["offset"].to_numpy()
    training = windows.training_windows(0)
    starts, first = np.unique(offsets[training.row] + training.first, return_index=True)
    assert len(starts) == run.result["windows"]["train"]
    pipeline = make_pipeline(SymplecticTransform(), MatrixScaler(), IDSMM())
    pipeline.fit(view[starts], windows.labels(training)[first])
    scores = pipeline.decision_function(view[offsets[windows.test.row] + windows.test.first])
    expected = torch.tensor(scores).softmax(dim=1)
    np.testing.assert_allclose(predictions(run)["scores"].to_list(), expected, atol=1e-5)


def test_idsmm_logs_its_two_convergence_curves(job, tmp_path):
    run = job("model=idsmm", "logger=csv")
    table = pl.read_csv(tmp_path / "out" / "csv" / run.folder.name / "metrics.csv")
    curves = table.drop_nulls("half_step").select("objective/plane1", "objective/plane2").to_numpy()
    assert np.diff(curves, axis=0).max() < 1e-6 and (curves[-1] < curves[0]).all()
    assert len(json.loads((fit_folder(run) / "fit.json").read_text())["history"]) == len(curves) + 1


@pytest.mark.parametrize(
    "model", [["model=idsmm", "model.max_iter=1"], ["model=rbf_svm", "+model.max_iter=1"]]
)
def test_non_convergence_stays_with_the_result(job, model):
    assert job(model[0]).result["folds"][0]["converged"] is True
    job(*model)
    assert "did not converge" in one_line(job(*model))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model.rank=33"], "rank=33 is above the size of the 32 x 32 matrices"),
        (["data.classes=[healthy]"], "fewer than two classes"),
        (["model.input.form=logg"], "Did you mean log"),
        (["model.input.scaler=no"], r"model\.input\.scaler=no is not valid"),
        (["model.input.form=coef", "data.windows_per_class=5000"], "the limit is 4 GB"),
        (["model.family=network"], "family: estimator"),
        (["model.family=estimater"], "Choose from: 'network', "),
        (["~model.input"], "needs an input"),
        (["model=rbf_svm", "model.C=-1"], "'C' parameter of SVC must be"),
        (["model=rbf_svm", "model._target_=sklearn.svm.SVR"], "not a scikit-learn classifier"),
    ],
)
def test_mistakes_are_explained(job, overrides, message):
    with pytest.raises(InputError, match=message):
        job("model=idsmm", *overrides)


@pytest.mark.parametrize("level", [0, 0.37])
def test_a_constant_stretch_gives_no_window(job, tmp_path, level):
    task = write_cwru_pair(tmp_path / "cwru")
    samples = write_cwru(tmp_path / "cwru" / "118.mat", 118)
    samples[18_000:22_000] = level
    write_cwru(tmp_path / "cwru" / "118.mat", 118, samples)
    starts = predictions(job(*task, "model=idsmm")).filter(recording="118")["start"] * 12_000
    assert len(starts) and ((starts + 2048 <= 18_000) | (starts >= 22_000)).all()


def test_an_estimators_scoring_is_part_of_its_fit(job):
    task = ["model=knn", "model/input=statistics", "~model.n_neighbors", "~model.weights"]
    task += ["model._target_=sklearn.linear_model.RidgeClassifierCV"]
    first, second = (job(*task, f"+model.scoring={name}") for name in ("accuracy", "f1_macro"))
    assert first.result["fit"] != second.result["fit"]


def test_minirocket_without_aeon_says_how_to_get_it(job, monkeypatch):
    monkeypatch.setitem(sys.modules, "aeon.transformations.collection.convolution_based", None)
    with pytest.raises(InputError, match="pip install"):
        job("model=minirocket")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "labels"),
    [
        (svm.SVC(decision_function_shape="ovo"), Y),
        (svm.SVC(decision_function_shape="ovo"), np.arange(90) % 4),
        (linear_model.RidgeClassifier(), Y % 2),
        (linear_model.SGDClassifier(), Y),
        (FixedThresholdClassifier(naive_bayes.GaussianNB(), threshold=0.9), Y % 2),
        (OutputCodeClassifier(svm.SVC()), Y),
        (neighbors.KNeighborsClassifier(2), Y),
        (neural_network.MLPClassifier(max_iter=5), Y),
        (ensemble.GradientBoostingClassifier(n_estimators=3), Y),
        (ensemble.HistGradientBoostingClassifier(max_iter=3), Y),
        (GridSearchCV(svm.SVC(), {"C": [1, 2]}), Y),
    ],
)
def test_any_classifier_is_stored_and_keeps_its_own_predictions(estimator, labels):
    stored = to_arrays("it", estimator.fit(X, labels))
    probabilities = class_probabilities(from_arrays("it", None, stored), X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), estimator.predict(X))


def test_types_of_unnamed_packages_are_not_loaded():
    estimator = naive_bayes.GaussianNB()
    estimator.kind = Fraction
    stored = to_arrays("it", estimator)
    with pytest.raises(InputError, match=r"fractions\.Fraction"):
        from_arrays("it", estimator, stored)
    assert from_arrays("it", estimator, stored, ["fractions"]).kind is Fraction


def test_the_documented_classifier_runs(documented_files, tmp_path):
    documented_files("estimators.md")
    finished = train_py("--config-dir", "mine", "model=lda", "logger=none", cwd=tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert "model=lda" in finished.stdout


def test_idsmm_reaches_99_percent_on_real_cwru_with_defaults(real_cwru, tmp_path):
    run = run_job(settings_for(*real_cwru, "model=idsmm", "logger=none", f"output_dir={tmp_path}"))
    assert run.result["metrics"]["balanced_accuracy"] >= 0.99


def test_a_search_chooses_by_cross_validation_and_fits_with_its_choice(job):
    searched = job("model=knn", "model.weights=uniform", "+model.search={n_neighbors:[100,1]}")
    assert searched.result["folds"][0]["chosen"] == {"n_neighbors": 1}
    fixed = job("model=knn", "model.weights=uniform", "model.n_neighbors=1")
    assert predictions(searched).equals(predictions(fixed))
