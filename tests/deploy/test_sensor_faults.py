import json
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

from impacts import open_inputs, spikes, textbook
from spallbench import diagnose
from spallbench.building import build
from spallbench.datasets.inspection import raw_samples
from spallbench.datasets.loading import load
from spallbench.datasets.selection import select
from spallbench.deploy.bundles.archive import packed
from spallbench.deploy.exporting.export import export
from spallbench.dsp.kinematics import SKF_6205
from spallbench.runs.job import run_job
from spallbench.store.finished import open_fold
from support import SHORT_LIFE, TINY, settings_for

FS, RIG = 16_000, {"fs": 16_000, "rpm": 1500, "bearing": 6205}
LIFE = [*SHORT_LIFE, "data.simulation.seconds=1"]
NO_SIGN = "no sign of a turning machine"
RELEASED = Path(__file__).parents[1] / "released/format1"


def bundle_of(folder, *overrides):
    run = run_job(settings_for(*TINY, f"output_dir={folder}/out", *overrides))
    (path := folder / "model.spall").write_bytes(packed(export(open_fold(run, None, "")).bundle))
    return path


def recordings(*overrides):
    data = settings_for(*overrides).data
    return load(select(build("data", data), data), progress_bar=False)


@pytest.fixture(scope="module")
def rms(tmp_path_factory):
    return bundle_of(tmp_path_factory.mktemp("rms"), "model=rms", *LIFE)


@pytest.fixture(scope="module")
def healthy():
    return np.concatenate([raw_samples(item, 0) for item in recordings(*LIFE)[:2]])


@pytest.mark.parametrize(("fs", "seconds", "rpm"), [(12_000, 4, 1797), (48_000, 1, 1476)])
def test_an_input_without_a_machine_is_uncertain(fs, seconds, rpm):
    for name, samples in open_inputs(fs, seconds, rpm / 60).items():
        found = diagnose(samples, fs=fs, rpm=rpm, bearing=6205)
        assert found.verdict == "uncertain" and NO_SIGN in found.reason, name


def test_the_simulators_sound_bearings_stay_healthy():
    for item in recordings("data.classes=[healthy,outer]"):
        if not item.recording.faults:
            options = {"fs": item.entry.fs, "rpm": item.recording.rpm, "bearing": 6205}
            assert diagnose(raw_samples(item, 0), **options).verdict == "healthy"


@pytest.mark.parametrize("ringing", [False, True])
@pytest.mark.parametrize("part", ["inner", "outer"])
@pytest.mark.parametrize("hz", [50, 60, 100, 100.3, 119.9])
def test_spikes_of_mains_are_no_race(hz, part, ringing):
    rpm = 60 * hz / SKF_6205.impact_order(part)
    found = diagnose(spikes(hz, FS, ringing=ringing), fs=FS, rpm=rpm, bearing=6205)
    assert (found.verdict, found.faults) == ("uncertain", [])


def test_a_fault_is_told_from_mains_unless_it_is_in_step():
    for hz, verdict in {100: "uncertain", 100.8: "outer"}.items():
        rpm = 60 * hz / SKF_6205.bpfo
        found = diagnose(textbook("outer", rpm=rpm), fs=FS, rpm=rpm, bearing=6205)
        assert found.verdict == verdict and (found.faults or "mains" in found.reason)


@pytest.mark.parametrize("noise", [0, 1e-3])
@pytest.mark.parametrize("parts", [(), ("inner",)])
def test_dead_stretches_are_named_and_not_scored(parts, noise):
    samples = textbook(*parts, seconds=6)
    for dead in (samples[FS * 2 : FS * 4], samples[FS * 5 :]):
        dead[:] = np.random.default_rng(0).normal(0, noise, len(dead))
    found = diagnose(samples, **RIG)
    assert found.votes == {(*parts, "healthy")[0]: 2} and found.confidence > 0.8
    assert "dead from 2.00 to 4.00 s, 5.00 to 6.00 s" in found.notes[0]


def test_clipping_is_named():
    samples = textbook("outer")
    found = diagnose(samples.clip(-7, 7), **RIG)
    clipped = np.count_nonzero(np.abs(samples) >= 7)
    assert found.verdict == "outer"
    assert found.notes == [f"the signal is clipped in {clipped:,} of 48,000 samples"]
    assert diagnose(samples, **RIG).notes == []


def test_a_detector_calls_an_input_without_a_machine_a_sensor_fault(rms, healthy):
    assert diagnose(healthy, fs=12_000, model=rms).verdict == "normal"
    inputs = {"zeros": 0 * healthy, "too quiet": healthy / 10}
    for name, samples in open_inputs(12_000, 2).items():
        inputs |= {(name, gain): gain * healthy.std() / samples.std() * samples for gain in (1, 9)}
    for name, samples in inputs.items():
        found = diagnose(samples, fs=12_000, model=rms)
        assert found.verdict == "uncertain" and "sensor fault" in found.reason, name
        assert (found.fs, found.channels) == (12_000, ["1"])


def test_a_detector_scores_no_dead_stretch(rms, healthy):
    found = diagnose(np.concatenate([0 * healthy, healthy]), fs=12_000, model=rms)
    assert found.verdict == "normal" and abs(found.score) < 3 and "dead from 0.00" in found.notes[0]


@pytest.mark.parametrize("model", ["order_net", "feature_forest"])
def test_a_classifiers_bundle_is_uncertain_without_a_machine(tmp_path, model):
    path = bundle_of(tmp_path, f"model={model}", "data.windows_per_class=8")
    for name, samples in open_inputs(12_000, 4, 30).items():
        found = diagnose(samples, fs=12_000, rpm=1800, model=path)
        assert found.verdict == "uncertain" and NO_SIGN in found.reason, name


def test_a_detector_of_signals_without_such_signs_does_not_ask_for_them(tmp_path):
    noise = np.random.default_rng(0).standard_normal((121, 4096)).astype(np.float32)
    (folder := tmp_path / "life").mkdir()
    for number, samples in enumerate(noise[:120]):
        wavfile.write(folder / f"{number:03}.wav", 8000, samples)
    life = ["data=folder", f"data.root={folder}", "split=life", "split.healthy_until=0.6"]
    path = bundle_of(tmp_path, "model=rms", *life)
    assert diagnose(noise[120], fs=8000, model=path).verdict == "normal"
    assert "sensor fault" in diagnose(noise[120] / 100, fs=8000, model=path).reason
    current = open_inputs(8000, 0.512)["motor current"]
    assert "sensor fault" in diagnose(current / current.std(), fs=8000, model=path).reason


def test_a_released_detector_knows_a_sensor_fault_by_its_score():
    fs, samples = wavfile.read(RELEASED / "life/05.wav")
    samples, noise = samples / 2**15, np.random.default_rng(0).standard_normal(len(samples))
    for quiet in (samples / 10, noise * samples.std() / 100):
        found = diagnose(quiet, fs=fs, model=RELEASED / "bundles/rms.spall")
        assert found.verdict == "uncertain" and "sensor fault" in found.reason


def test_released_bundles_keep_their_verdicts():
    for model, files in json.loads((RELEASED / "bundles/verdicts.json").read_text()).items():
        for file, then in files.items():
            found = diagnose(RELEASED / file, model=RELEASED / f"bundles/{model}.spall")
            assert found.verdict == then["verdict"] and NO_SIGN not in str(found.reason)
            assert found.probabilities == pytest.approx(then["probabilities"], abs=1e-3)
            assert found.score == pytest.approx(then["score"], abs=1e-3)
