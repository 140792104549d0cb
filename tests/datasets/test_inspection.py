import numpy as np
import pytest
from scipy.stats import norm

from layouts import write_noise
from spallbench.building import build
from spallbench.datasets.inspection import inspect
from spallbench.datasets.overlaps import Overlap, find_overlaps
from spallbench.datasets.selection import select
from support import settings_for


def inspected(*task):
    data = settings_for(*task).data
    return inspect(select(build("data", data), data))


def test_it_finds_each_kind_of_faulty_signal_and_no_other(tmp_path):
    names = ["fine", "twin", "clipped", "dead", "nan", "coarse", "other", "another"]
    task = write_noise(tmp_path, *(f"a/{name}.npy" for name in names), "b/1.npy")
    changes = {
        "twin": lambda x: 3 * np.load(tmp_path / "a/fine.npy")[500:],
        "clipped": lambda x: x.clip(None, 2.5),
        "dead": lambda x: x / 100,
        "nan": lambda x: np.where(x > 3, np.nan, x),
        "coarse": lambda x: x.round(1),
    }
    for name, change in changes.items():
        np.save(tmp_path / f"a/{name}.npy", change(np.load(tmp_path / f"a/{name}.npy")))
    found = inspected(*task)
    for entries, name in [
        (found.duplicates, "twin"),
        (found.clipped, "clipped"),
        (found.dead, "dead"),
        (found.unreadable, "nan"),
    ]:
        assert len(entries) == 1 and f"{name}.npy" in entries[0]


@pytest.mark.parametrize("gain", [1, 1.05, 2])
def test_amplitude_alone_scores_as_theory_says(tmp_path, gain):
    task = write_noise(tmp_path, "a/1.npy", "b/1.npy", length=2_000_000)
    np.save(tmp_path / "b/1.npy", gain * np.load(tmp_path / "b/1.npy"))
    # The log of a window's RMS spreads by 1/sqrt(2n), for n independent samples after the low-pass.
    best = norm.cdf(np.log(gain) / 2 * np.sqrt(2 * 0.85 * 1024))
    assert inspected(*task).amplitude_accuracy == pytest.approx(best, abs=0.04)


def test_overlaps_are_found_with_their_lag_despite_scale_sign_and_rounding():
    rng = np.random.default_rng(0)
    long, tone = rng.standard_normal(30_000), np.sin(0.05 * np.arange(30_000))
    noisy_tones = [tone + 0.01 * rng.standard_normal(30_000) for _ in range(2)]
    signals = [long[:20_000], *noisy_tones, (-5 * long[17_000:] + 1).round(2), long[:10]]
    assert find_overlaps(signals) == [Overlap(0, 3, 17_000)]


def test_real_cwru_shows_its_known_clipping_and_its_copied_channel(real_cwru):
    found = inspected(*real_cwru, "data.channels=DE")
    clipped = [entry.rpartition("/")[2] for entry in found.clipped]
    assert clipped == [
        f"{n}.mat: {k} samples at the limit" for n, k in ((200, 8), (236, 4), (237, 3))
    ]
    assert not found.duplicates and not found.dead
    twins = inspected(
        *real_cwru, "data.channels=[DE,FE]", "data.select.fault_rate=48000"
    ).duplicates
    assert any(twin.count("189.mat") == 2 for twin in twins)
    assert not any("109.mat" in twin for twin in twins)


def test_real_ims_shows_its_dead_snapshot(real):
    found = inspected("data=ims", f"data.root={real('ims')}")
    assert any("2004.02.19.06.12.39" in entry for entry in found.dead) and len(found.dead) <= 2
    assert not found.duplicates
