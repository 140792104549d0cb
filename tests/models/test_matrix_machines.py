import subprocess
import sys
from functools import partial
from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC

import convex_problems as convex
from spallbench.models.features import MatrixScaler, SymplecticTransform
from spallbench.models.matrix_machines import IDSMM, MRMLTSMM, MSMM, RSMM, SMM, SSMM, TMRSMM
from spallbench.models.matrix_machines.hinge import HingeStep
from spallbench.models.matrix_machines.rsmm import PlaneStep
from spallbench.models.matrix_machines.shrinkage import shrink_singular_values

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
TIGHT = {"tol": 1e-7, "max_iter": 5000}
MACHINES = [SMM(), SSMM(), RSMM(), MSMM(), TMRSMM(rank=2), MRMLTSMM(rank=2), IDSMM(rank=2)]
every_machine = pytest.mark.parametrize("machine", MACHINES, ids=lambda m: type(m).__name__)
seeds = pytest.mark.parametrize("seed", range(3))


def problem(seed=0, count=30, classes=2, shape=(5, 4), apart=0.3):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    centres = apart * rng.standard_normal((classes, *shape))
    return rng.standard_normal((count, *shape)) + centres[labels], labels


def assert_optimal(objective, *ours):
    best = objective(*convex.solve(objective, *map(np.shape, ours))).value
    assert objective(*ours).value == pytest.approx(best, rel=1e-4)


@seeds
@pytest.mark.parametrize("tau", [0.1, 3.0])
def test_smm_reaches_cvxpys_objective(seed, tau):
    X, y = problem(seed)
    smm = SMM(C=1, tau=tau, **TIGHT).fit(X, y)
    assert_optimal(partial(convex.smm, X, 2 * y - 1, 1, tau), smm.coef_[0], smm.intercept_[0])


@pytest.mark.parametrize("count", [30, 3000])  # the larger needs several working sets
def test_smm_without_the_nuclear_norm_is_a_linear_svm(count):
    X, y = problem(count=count)
    smm = SMM(C=0.1, tau=0, **TIGHT).fit(X, y)
    svm = SVC(kernel="linear", C=0.1, tol=1e-8).fit(X.reshape(count, -1), y)
    np.testing.assert_allclose(smm.coef_.reshape(1, -1), svm.coef_, atol=1e-4)
    np.testing.assert_allclose(smm.intercept_, svm.intercept_, atol=1e-4)


@seeds
def test_ssmm_reaches_cvxpys_objective(seed):
    X, y = problem(seed)
    ssmm = SSMM(gamma=0.3, tau=0.5, rho=1, **TIGHT).fit(X, y)
    assert_optimal(partial(convex.ssmm, X, 2 * y - 1, 0.3, 0.5), ssmm.coef_[0], ssmm.intercept_[0])


@seeds
def test_msmm_reaches_cvxpys_objective(seed):
    X, y = problem(seed, classes=3)
    assert_optimal(partial(convex.msmm, X, y, 0.2, 0.5), *MSMM(0.2, 0.5, **TIGHT).fit(X, y).coef_)


def test_msmm_without_the_nuclear_norm_is_crammer_and_singers_svm():
    X, y = problem(classes=3)
    svm = LinearSVC(multi_class="crammer_singer", fit_intercept=False, C=0.2, tol=1e-9)
    expected = svm.fit(X.reshape(30, -1), y).coef_
    found = MSMM(C=0.2, tau=0, **TIGHT).fit(X, y).coef_
    np.testing.assert_allclose(found.reshape(3, -1), expected, atol=1e-4)


def test_rsmms_first_half_reaches_cvxpys_objective():
    X, y = problem()
    signs = 2.0 * y - 1
    hinge, step = HingeStep(X, signs, 1, 1e-9), PlaneStep(X.shape[1:], tau=0.5)
    for _ in range(5000):
        step(hinge, mu=1)
    assert_optimal(partial(convex.ssmm, X, signs, 0, 0.5), step.weights, hinge.bias)


def test_rsmms_second_half_is_robust_pca():
    X, _ = problem(count=6)
    for whole, low_rank in zip(X, RSMM(growth=1, **TIGHT).clean(X), strict=True):
        assert_optimal(lambda L, X=whole: cp.normNuc(L) + 0.5 * cp.sum(cp.abs(X - L)), low_rank)


def test_rsmms_joint_loop_beats_its_halves_run_apart():
    """It has no exact oracle, but the labels' pull on the low-rank parts must lower the loss."""
    X, y = problem()
    X, signs, rsmm = X / 5, 2.0 * y - 1, RSMM()
    cleaned = rsmm.clean(X)
    apart = partial(convex.ssmm, cleaned, signs, 0, rsmm.tau)
    parts_cost = sum(cp.normNuc(L).value for L in cleaned) + 0.5 * np.abs(X - cleaned).sum()
    W, b = rsmm.fit(X, y).coef_[0], rsmm.intercept_[0]

    def joint(*parts):
        scores = cp.hstack([cp.sum(cp.multiply(W, L)) for L in parts]) + b
        costs = (cp.normNuc(L) + 0.5 * cp.sum(cp.abs(M - L)) for L, M in zip(parts, X, strict=True))
        return (
            cp.sum(cp.pos(1 - cp.multiply(signs, scores))) + rsmm.tau * cp.normNuc(W) + sum(costs)
        )

    reached = joint(*convex.solve(joint, *[W.shape] * len(X))).value
    assert reached < parts_cost + apart(*convex.solve(apart, W.shape, ())).value


@pytest.mark.parametrize(
    "shape", [(5, 4), (4, 5), (9, 8)]
)  # the last has more unknowns than samples
@pytest.mark.parametrize("omega", [1.0, 1.5])
@pytest.mark.parametrize(("kind", "target"), [(IDSMM, 1), (MRMLTSMM, 0)])
def test_planes_of_full_rank_reach_cvxpys_objective(kind, target, omega, shape):
    X, y = problem(shape=shape)
    twin = kind(min(shape), C1=0.1, C2=0.3, C3=0.01, C4=0.2, omega=omega, **TIGHT).fit(X, y)
    (W1, W2), (b1, b2) = twin.coef_[0], twin.intercept_[0]
    first = partial(convex.plane, X[y == 1], X[y == 0], target, 0.1, 0.01)
    second = partial(convex.plane, X[y == 0], X[y == 1], target, 0.3, 0.2)
    assert_optimal(first, W1, b1)
    assert_optimal(second, -W2, -b2)
    reached = [first(W1, b1).value, second(-W2, -b2).value]
    np.testing.assert_allclose(twin.objective_curves_[:, -1], reached)


@seeds
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("kind", [IDSMM, MRMLTSMM])
def test_planes_of_low_rank_keep_it_and_never_get_worse(kind, rank, seed):
    twin = kind(rank, **TIGHT).fit(*problem(seed))
    assert np.linalg.matrix_rank(twin.coef_).max() == rank
    assert np.diff(twin.objective_curves_).max() < 1e-8
    assert (twin.objective_curves_[:, -1] < twin.objective_curves_[:, 0]).all()


def test_idsmm_chooses_the_nearer_plane():
    X, y = problem()
    idsmm = IDSMM(2).fit(X, y)
    (W1, W2), (b1, b2), new = idsmm.coef_[0], idsmm.intercept_[0], problem(1, 200)[0]
    to_first = abs((new * W1).sum(axis=(1, 2)) + b1 - 1) / np.linalg.norm(W1)
    to_second = abs((new * W2).sum(axis=(1, 2)) + b2 + 1) / np.linalg.norm(W2)
    np.testing.assert_array_equal(idsmm.predict(new), to_first <= to_second)


def test_tmrsmm_is_mrmltsmm_on_truncated_matrices():
    X, y = problem()
    left, values, right = np.linalg.svd(X, full_matrices=False)
    for rank, seen in [(4, X), (1, values[:, :1, None] * left[..., :1] * right[:, :1])]:
        expected = MRMLTSMM(rank, C3=1e-4, C4=1e-4).fit(seen, y).decision_function(seen)
        np.testing.assert_allclose(TMRSMM(rank).fit(X, y).decision_function(X), expected, atol=1e-4)


@pytest.mark.parametrize("machine", [SMM(), IDSMM(2)])
def test_votes_equal_scikit_learns_one_against_one(machine):
    (X, y), new = problem(count=60, classes=4), problem(1)[0]
    folded = make_pipeline(FunctionTransformer(lambda rows: rows.reshape(-1, 5, 4)), machine)
    reference = OneVsOneClassifier(folded).fit(X.reshape(60, -1), y)
    ours = clone(machine).fit(X, y)
    assert len(ours.coef_) == len(list(combinations(range(4), 2)))
    np.testing.assert_allclose(
        ours.decision_function(new), reference.decision_function(new.reshape(30, -1))
    )


@pytest.mark.parametrize("shape", [(3, 7), (7, 3), (2, 6, 6)])
def test_singular_values_shrink_as_by_an_svd(shape):
    matrices = np.random.default_rng(0).standard_normal(shape)
    left, values, right = np.linalg.svd(matrices, full_matrices=False)
    expected = (left * (values - 2).clip(0)[..., None, :]) @ right
    np.testing.assert_allclose(shrink_singular_values(matrices, 2), expected, atol=1e-12)


@every_machine
def test_a_machine_keeps_scikit_learns_conventions(machine):
    X, y = problem(count=45, classes=3, apart=3)
    X, names = MatrixScaler().fit_transform(X), np.array(["outer", "ball", "inner"])[y]
    X.setflags(write=False)
    with pytest.raises(NotFittedError):
        clone(machine).predict(X)
    fitted = clone(machine).fit(X, names)
    assert fitted.get_params() == machine.get_params()
    assert list(fitted.classes_) == ["ball", "inner", "outer"] and fitted.score(X, names) > 0.9
    scores = fitted.decision_function(X)
    np.testing.assert_allclose(fitted.decision_function(X[:1]), scores[:1])
    refitted = fitted.fit(X[y > 0].astype(np.float32), y[y > 0]).fit(X.tolist(), names)
    np.testing.assert_array_equal(refitted.decision_function(X), scores)


def test_a_grid_search_runs_from_raw_windows_without_torch():
    script = """
import sys, numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from spallbench.models.features import MatrixScaler, SymplecticTransform
from spallbench.models.matrix_machines import IDSMM
y = np.arange(30) % 3
X = np.sin(np.outer(y + 1, np.arange(256)) / 2) + np.random.default_rng(0).normal(size=(30, 256))
steps = make_pipeline(SymplecticTransform(8), MatrixScaler(), IDSMM())
search = GridSearchCV(steps, {"idsmm__rank": [2, 3]}, cv=3, error_score="raise").fit(X, y)
assert search.best_score_ > 0.9 and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@every_machine
def test_a_grid_search_takes_each_machine(machine):
    y = np.arange(24) % 2
    X = np.sin(np.outer(y + 1, np.arange(128))) + np.random.default_rng(0).normal(0, 0.3, (24, 128))
    steps = make_pipeline(SymplecticTransform(), MatrixScaler(), machine)
    grid = {"symplectictransform__dimension": [4, 6]}
    assert GridSearchCV(steps, grid, cv=2, error_score="raise").fit(X, y).best_score_ > 0.9


@every_machine
def test_non_convergence_is_reported(machine):
    with pytest.warns(ConvergenceWarning, match="did not converge on . of . problems. Raise max"):
        fitted = clone(machine).set_params(max_iter=1).fit(*problem())
    assert not fitted.converged_.any()


@every_machine
def test_bad_input_is_explained(machine):
    (X, y), machine = problem(), clone(machine)
    with pytest.raises(ValueError, match=r"one class only \(1\)"):
        machine.fit(X[y == 1], y[y == 1])
    with pytest.raises(ValueError, match=r"\(samples, rows, columns\), not \(30, 20\)"):
        machine.fit(X.reshape(30, -1), y)
    with pytest.raises(ValueError, match="NaN"):
        machine.fit(X * np.nan, y)
    with pytest.raises(ValueError, match=r"shape \(4, 5\), but those in fit had \(5, 4\)"):
        machine.fit(X / 5, y).predict(X.mT)
    with pytest.raises(ValueError, match="tol=-1 is not valid"):
        machine.set_params(tol=-1).fit(X, y)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"rank": 5}, "rank=5 is above the size of the 5 x 4 matrices. Give a rank from 1 to 4"),
        ({"rank": 0}, "whole number above 0"),
        ({"rank": 1.5}, "whole number above 0"),
        ({"rank": 2, "omega": 2}, "below 2"),
    ],
)
def test_impossible_twin_parameters_are_explained(parameters, message):
    with pytest.raises(ValueError, match=message):
        IDSMM(**parameters).fit(*problem())


@every_machine
def test_one_sample_of_each_class_and_repeated_samples_suffice(machine):
    X, y = problem(count=2)
    X = MatrixScaler().fit_transform(X)
    for times in (1, 4):
        assert clone(machine).fit(X.repeat(times, axis=0), y.repeat(times)).score(X, y) == 1


def test_badly_scaled_matrices_are_named_and_the_solver_gives_up():
    X, y = problem(count=60, apart=0)
    with pytest.warns(UserWarning, match="mean squared norm"), pytest.warns(ConvergenceWarning):
        assert SMM().fit(1000 * X, y).n_iter_ < 100
