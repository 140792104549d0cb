"""Recordings that are short, padded, dead or clipped, and runs whose start is not healthy."""

import logging

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from layouts import write_noise
from spallbench.errors import InputError
from spallbench.report.scores import remarks_on
from spallbench.runs.preparation import prepare
from support import TINY, command, predictions, settings_for

FS = 12_000


def machine(seed, length=48_000):
    """Noise through a resonance."""
    noise = np.random.default_rng(seed).standard_normal((2, length))
    return lfilter([1], [1, -1.3, 0.95], noise[0]) + noise[1]


def converter_noise(seed, length=48_000):
    return 1e-4 * np.random.default_rng(seed).standard_normal(length)


def write(root, **recordings):
    """`a_1=` becomes a/1.npy."""
    for name, samples in recordings.items():
        path = root / f"{name.replace('_', '/')}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, samples)
    return ["data=folder", f"data.root={root}", f"data.fs={FS}"]


def prepared(*task):
    return prepare(settings_for(*TINY, *task))


def test_short_files_are_split_between_each_other_in_their_order(tmp_path):
    task = write_noise(tmp_path, *(f"{c}/{n}.npy" for c in "ab" for n in range(10)), length=2500)
    (tmp_path / "a" / "0.npy").rename(tmp_path / "a" / "10.npy")
    (fold,) = prepared(*task).folds
    roles = dict(fold.spans.select("recording", "role").rows())
    assert [roles[f"a/{n}.npy"] for n in range(1, 11)] == 6 * ["train"] + ["val"] + 3 * ["test"]
    assert fold.audit.shared_recordings == 0
    tested = pl.concat(own.spans for own in prepared(*task, "split.folds=4").folds)
    assert sorted(tested.filter(role="test")["recording"]) == sorted(roles)


def test_short_files_validate_each_other_under_held_out_conditions(tmp_path):
    names = [f"{c}/{rpm}/{n}.npy" for c in "ab" for rpm in (900, 1200) for n in range(4)]
    task = [*write_noise(tmp_path, *names, length=2500), "data.pattern='{label}/{rpm}/*'"]
    spans = prepared(*task, "split=condition").folds[0].spans
    assert spans.filter(role="val")["recording"].to_list() == ["a/1200/3.npy", "b/1200/3.npy"]


@pytest.mark.parametrize("clip", [700, 5000, 36_000])
@pytest.mark.parametrize("resampled", [[], ["data.resample_to=7000"]])
def test_a_padded_clip_counts_as_shared(tmp_path, clip, resampled):
    padded = {f"{c}_1": np.resize(converter_noise(n, clip), 48_000) for n, c in enumerate("ab")}
    task = [*write(tmp_path, **padded), *resampled]
    with pytest.raises(InputError, match=r"more than one role.*repeated within a/1\.npy"):
        prepared(*task)
    assert prepared(*task, "split=random").folds[0].audit.shared_sample_fraction > 0.2


@pytest.mark.parametrize("mode", ["reflect", "symmetric"])
def test_a_clip_padded_with_its_mirror_image_counts_as_shared(tmp_path, mode):
    padded = np.pad(machine(0, 26_000), (0, 22_000), mode)
    with pytest.raises(InputError, match=r"repeated within a/1\.npy.*from 2\.167 s on"):
        prepared(*write(tmp_path, a_1=padded, b_1=machine(1)))


def test_the_dead_are_found_where_they_are_the_most(tmp_path):
    mostly = np.r_[machine(0, 12_000), converter_noise(1, 180_000)]
    found = prepared(*write(tmp_path, a_1=mostly, a_2=machine(2), b_1=machine(3)))
    assert found.facts["dead_stretches"] == {"a/1.npy": [pytest.approx([1, 16], abs=0.02)]}
    dead = {f"{c}_{n}": converter_noise(ord(c) + 10 * n) for c in "ab" for n in (4, 5, 6)}
    assert len(prepared(*write(tmp_path, **dead)).facts["set_aside"]["dead"]) == 6


@pytest.mark.parametrize(
    "gain",
    [
        lambda n: 0.2 if n % 24 < 6 else 3 if n >= 60 else 1,
        lambda n: (1 + 0.6 * (n % 2)) * (3 if n >= 100 else 1),
        lambda n: (1 + 3 * max(0, 1 - n / 70)) * (3 if n >= 100 else 1),
        lambda n: 3 if n >= 117 else 1,
    ],
    ids=["idling", "two loads", "long run-in", "at its end"],
)
def test_a_rise_is_found_whatever_else_the_level_does(tmp_path, gain):
    with pytest.raises(InputError, match="dB higher"):
        prepared(*write_life(tmp_path, [*map(gain, range(400))]))


def test_a_repeat_within_one_role_shares_nothing(tmp_path):
    samples = machine(0)
    samples[6000:12_000] = samples[:6000]
    (fold,) = prepared(*write(tmp_path, a_1=samples, b_1=machine(1))).folds
    assert fold.audit.shared_sample_fraction == 0


@pytest.mark.parametrize("split", ["time", "random", "bearing"])
@pytest.mark.parametrize(
    ("dead", "value"), [((2, 4), 0), ((0, 1.5), 3.3), ((1, 2), converter_noise(9, FS))]
)
def test_dead_stretches_have_no_role_and_are_named(tmp_path, caplog, split, dead, value):
    samples = machine(0)
    samples[int(dead[0] * FS) : int(dead[1] * FS)] = value
    task = write(tmp_path, a_1=samples, a_2=machine(1), b_3=machine(2), b_4=machine(3))
    found = prepared(*task, "data.pattern='{label}/{bearing}'", f"split={split}")
    spans = pl.concat(fold.spans for fold in found.folds).filter(recording="a/1.npy")
    assert ((spans["stop"] <= dead[0]) | (spans["start"] >= dead[1])).all()
    assert split == "random" or set(spans["role"]) == {"train", "val", "test"}
    assert found.facts["dead_stretches"] == {"a/1.npy": [pytest.approx(dead, abs=0.02)]}
    assert "a/1.npy (dead from" in caplog.text


def test_a_machine_that_runs_more_quietly_is_not_dead(tmp_path):
    slowed = machine(0) * np.repeat([1, 0.005], 24_000)
    found = prepared(*write(tmp_path, a_1=slowed, b_1=0.005 * machine(1)))
    assert found.facts["dead_stretches"] == {}


def test_a_dead_recording_is_set_aside_and_a_dead_class_is_an_error(tmp_path, job):
    task = write(tmp_path / "rig", a_1=machine(0), a_2=machine(1), a_3=converter_noise(2))
    write(tmp_path / "rig", b_1=machine(3))
    run = job(*task)
    assert run.result["set_aside"] == {"dead": ["a/3.npy"]}
    assert set(predictions(run)["recording"]) == {"a/1.npy", "a/2.npy", "b/1.npy"}
    write(tmp_path / "rig", c_1=converter_noise(4), c_2=converter_noise(5))
    with pytest.raises(InputError, match=r"class c is dead.*data\.classes=\[a,b\]"):
        job(*task)


def test_jobs_and_the_check_name_the_same_flaws(tmp_path, caplog):
    half = np.where(np.arange(48_000) < 24_000, machine(0), 0)
    task = write(tmp_path, a_1=half, b_1=machine(1).clip(-0.8, 0.8), c_1=1e4 * converter_noise(2))
    prepared(*task)
    report = command("data", "check", *task, f"output_dir={tmp_path}/.out").stdout
    for text in (caplog.text, report):
        assert "dead from 1.995 to 4 s" in text and "samples at the limit (8" in text
        assert "sign of a turning machine" in text
    write(tmp_path, c_1=converter_noise(2))
    report = command("data", "check", *task, f"output_dir={tmp_path}/.out").stdout
    assert "1.npy: dead throughout" in report


def test_the_check_keeps_an_existing_plot(tmp_path):
    (plot := tmp_path / "figure.png").write_text("mine")
    done = command("data", "check", "synthetic", "--plot", plot)
    assert done.returncode and "exists" in done.stderr and plot.read_text() == "mine"


def write_life(root, gains):
    snapshots = {f"{n:04}": gain * machine(n, 2048) for n, gain in enumerate(gains)}
    return [*write(root, **snapshots), "model=rms", "split.healthy_until=0.3"]


def test_a_healthy_start_that_grew_into_the_fault_is_refused(tmp_path):
    gains = [1] * 100 + [3] * 300
    assert prepared(*write_life(tmp_path, gains[:200])).folds
    task = write_life(tmp_path, gains)
    with pytest.raises(InputError, match=r"from 0100\.npy on its level is (9|10) dB higher"):
        prepared(*task)
    assert prepared(*task, "split.healthy_until=0099.npy").folds


@pytest.mark.parametrize(
    "start",
    [np.geomspace(4, 1, 90), [1] * 40 + [5] * 8 + [1] * 42, [1] * 88 + [5] * 2],
    ids=["run-in", "a passing burst", "a knock at its end"],
)
def test_a_healthy_start_may_fall_or_knock(tmp_path, start):
    assert prepared(*write_life(tmp_path, [*start, *[1] * 210])).folds


def test_a_snapshot_that_is_partly_dead_is_set_aside(tmp_path):
    task = write_life(tmp_path, [1] * 210)
    np.save(tmp_path / "0150.npy", np.r_[machine(150, 1000), np.zeros(1048)])
    assert prepared(*task).facts["set_aside"] == {"dead": ["0150.npy"]}


def test_each_folds_roles_are_printed_and_stored(tmp_path, job, caplog):
    names = [f"{label}_{load}hp.npy" for label in "ab" for load in range(4)]
    task = [*write_noise(tmp_path / "rig", *names), "data.pattern='{label}_{condition}'"]
    with caplog.at_level(logging.INFO):
        run = job(*task, "split=condition", "split.fold=0")
    roles = {role: own["conditions"] for role, own in run.result["folds"][0]["roles"].items()}
    assert roles == {"train": ["2hp", "3hp"], "val": ["1hp"], "test": ["0hp"]}
    assert "Trains on 2hp, 3hp; validates on 1hp; tests on 0hp." in caplog.text
    assert run.result["audit"]["shared_bearings"] is None
    assert remarks_on([run.result]) == "bearings not stated"


@pytest.mark.parametrize(
    ("theirs", "classes"),
    [
        (["Healthy", "inner_1mm", "inner_2mm", "outer_1mm"], 4),
        (["normal", "inner_big", "outer_small"], 3),
    ],
)
def test_two_rigs_keep_the_classes_that_they_share(tmp_path, theirs, classes):
    ours = ["healthy", "inner_1mm", "inner_2mm", "outer_1mm"]
    task = write_noise(tmp_path / "one", *(f"{name}/1.npy" for name in ours))
    write_noise(tmp_path / "two", *(f"{name}/2.npy" for name in theirs))
    other = [f"+split.test_settings.root={tmp_path}/two", "+split.test_settings.fs=12000"]
    found = prepared(*task, "split=rig", "split.test_data=folder", *other)
    assert found.catalog.classes == (ours if classes == 4 else ["healthy", "inner", "outer"])
    assert found.folds[0].audit.shared_bearings == 0
