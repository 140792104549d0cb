import numpy as np
import pytest
from scipy import linalg, stats

from spallbench.models.features import MatrixScaler, Statistics, SymplecticTransform, Waveform
from spallbench.models.features.statistics import spectrum_features, time_features
from spallbench.models.features.symplectic import FORMS

WINDOWS = np.random.default_rng(0).standard_normal((3, 200)) + np.sin(np.arange(200) / 2)


def form(name, windows=WINDOWS):
    return SymplecticTransform(6, name).transform(windows)


@pytest.mark.parametrize("index", range(3))
def test_the_forms_follow_from_the_hamiltonian_matrix(index):
    x = stats.zscore(WINDOWS[index])
    T = linalg.hankel(x[:-5], x[-6:])
    A, Q, S = T.T @ T / len(T), form("eigvec")[index], form("coef")[index]
    lam, M = np.diag(S @ S.T) / len(T), linalg.block_diag(A, -A.T)
    close = lambda found, expected: np.testing.assert_allclose(found, expected, atol=1e-9)  # noqa: E731
    close(np.sort(np.linalg.eigvals(M @ M).real)[::-1], np.repeat(lam**2, 2))
    close(Q.T @ Q, np.eye(6))
    close(Q @ S, T.T)
    close(S @ S.T / len(T), np.diag(lam))
    close(form("cov")[index], A)
    close(form("scaled")[index], Q * np.sqrt(lam))
    close(form("sqrt")[index], linalg.sqrtm(A))
    close(form("log")[index], linalg.logm(A + 1e-6 * lam.mean() * np.eye(6)))
    assert all(column[abs(column) >= abs(column).max() / 2][0] > 0 for column in Q.T)


def test_gain_and_offset_matter_only_without_standardising():
    np.testing.assert_allclose(form("log", -3 * WINDOWS + 5), form("log"), atol=1e-9)
    plain = SymplecticTransform(6, "cov", standardise=False).transform
    np.testing.assert_allclose(plain(-3 * WINDOWS + 5), 9 * plain(WINDOWS))


@pytest.mark.parametrize("name", FORMS)
def test_channels_stand_side_by_side(name):
    np.testing.assert_allclose(form(name, WINDOWS[None])[0], np.hstack(form(name)), atol=1e-12)


def test_a_pure_tone_gives_a_finite_matrix():
    assert np.isfinite(form("log", np.sin(np.arange(200))[None])).all()


@pytest.mark.parametrize("transform", [SymplecticTransform(), Statistics(), Waveform()])
@pytest.mark.parametrize("level", [0, -0.1, 7])
def test_a_constant_window_is_named(transform, level):
    with pytest.raises(ValueError, match="Window 3 is constant"):
        transform.transform(np.vstack([WINDOWS, np.full(200, level)]))


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (SymplecticTransform(101), "from 1 to 100"),
        (SymplecticTransform(form="coeff"), "Did you mean coef"),
        (Statistics(0), "from 1 to half the window"),
        (Waveform(3), "must divide"),
    ],
)
def test_impossible_parameters_are_explained(transform, message):
    with pytest.raises(ValueError, match=message):
        transform.transform(WINDOWS)


def test_the_scaler_gives_unit_mean_norm_from_its_training_data_alone():
    X = np.random.default_rng(0).standard_normal((50, 3, 2)) * [1, 100] + 5
    X[:, 0, 0] = 0.1
    overall, per_entry = MatrixScaler().fit(X), MatrixScaler(per_entry=True).fit(X)
    centred = X - X.mean(axis=0)
    scale = np.sqrt((centred**2).sum() / 50)
    np.testing.assert_allclose(overall.transform(X[:1] + 1), (centred[:1] + 1) / scale)
    np.testing.assert_allclose(per_entry.transform(X).var(axis=0).flat, [0, *[0.2] * 5], atol=1e-12)


def test_time_features_of_a_sine_and_of_noise():
    found = time_features(2 * np.sin(np.linspace(0, 2 * np.pi, 100_000, endpoint=False)))
    expected = {"rms": 2**0.5, "peak": 2, "peak_to_peak": 4, "mean_absolute": 4 / np.pi}
    expected |= {
        "crest_factor": 2**0.5,
        "impulse_factor": np.pi / 2,
        "shape_factor": np.pi / 8**0.5,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    noise = np.random.default_rng(0).exponential(size=500)
    found = time_features(noise - noise.mean())
    assert found["skewness"] == pytest.approx(stats.skew(noise))
    assert found["kurtosis"] == pytest.approx(stats.kurtosis(noise, fisher=False))


def test_spectrum_features_are_the_moments_of_the_power():
    shares, frequencies = np.array([0.1, 0.6, 0.05, 0.25]), np.array([0.1, 0.2, 0.3, 0.4])
    power, found = (
        stats.rv_discrete(values=(frequencies, shares)),
        spectrum_features(shares, frequencies),
    )
    mean, variance, skewness, excess = power.stats(moments="mvsk")
    expected = [mean, power.moment(2) ** 0.5, variance**0.5, skewness, excess + 3]
    assert list(found.values()) == pytest.approx([*expected, stats.entropy(shares), 0.2])


def test_a_tone_falls_into_its_band():
    (row,) = Statistics(bands=4).transform(np.sin(2 * np.pi * 0.3 * np.arange(1000))[None])[0]
    assert row[-5:] == pytest.approx([0.3, 0, 0, 1, 0], abs=1e-9)
