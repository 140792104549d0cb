import shutil

import numpy as np
import pytest
from scipy.io import savemat
from scipy.signal import hilbert, periodogram

from layouts import write_cwru, write_cwru_pair
from spallbench.datasets.readers.cwru import Cwru
from spallbench.errors import InputError
from spallbench.runs.job import run_job
from support import TINY, catalog_for, samples_of, settings_for


def test_the_table_has_all_161_files_and_their_bearings():
    recordings = Cwru().documented()
    assert len({recording.name for recording in recordings}) == len(recordings) == 161
    assert len({recording.bearing for recording in recordings}) == 1 + 18 + 2
    assert {r.fs for r in recordings if not r.faults} == {48_000}


@pytest.mark.parametrize(
    ("file", "variables", "name", "used"),
    [
        ("B007_0.mat", [105], "105", 105),
        ("118.mat", [105], "105", 105),
        ("174.mat", [173], "174", 173),
        ("x.mat", [56], "3001", 56),
        ("x.mat", [51], "3008", 51),
        ("Normal_2.mat", [98, 99], "99", 99),
        ("x.mat", [175, 217], "175", 175),
        ("x.mat", [215, 217], "217", 217),
        ("12k_Drive_End_106.MAT", [105, 106], "106", 106),
    ],
)
def test_files_are_identified_by_their_variables(tmp_path, file, variables, name, used):
    content = {f"X{n:03}_DE_time": np.full((9, 1), float(n)) for n in variables}
    savemat(tmp_path / file, {"i": 1, **content}, appendmat=False)
    (recording,) = Cwru().find(tmp_path)
    assert recording.name == name
    assert set(Cwru().read(recording, ["DE"]).vectors[0]) == {used}


def test_a_file_with_two_recordings_and_no_hint_is_refused(tmp_path):
    savemat(tmp_path / "x.mat", {"X105_DE_time": np.ones(9), "X118_DE_time": np.ones(9)})
    with pytest.raises(InputError, match="holds the recordings 105, 118"):
        Cwru().find(tmp_path)


def test_renaming_copies_and_foreign_files_leave_the_fingerprint_alone(tmp_path):
    task = write_cwru_pair(tmp_path)
    before = catalog_for(*task).fingerprint
    (tmp_path / "0").mkdir()
    (tmp_path / "105.mat").rename(tmp_path / "0" / "0.007-InnerRace.mat")
    shutil.copy(tmp_path / "118.mat", tmp_path / "B007_0.mat")
    savemat(tmp_path / "features.mat", {"features": np.ones(3)})
    (tmp_path / "._118.mat").write_bytes(b"macOS metadata")
    assert catalog_for(*task).fingerprint == before


def test_two_versions_of_one_recording_are_refused(tmp_path):
    task = write_cwru_pair(tmp_path)
    write_cwru(tmp_path / "edited.mat", 105, np.arange(24_000.0))
    with pytest.raises(InputError, match=r"105\.mat and .*edited\.mat .* different samples"):
        catalog_for(*task)


def test_one_signal_under_two_labels_is_refused(tmp_path):
    task = write_cwru_pair(tmp_path)
    write_cwru(tmp_path / "118.mat", 118, write_cwru(tmp_path / "105.mat", 105))
    with pytest.raises(InputError, match="same samples under different labels"):
        catalog_for(*task)


@pytest.mark.parametrize("size", [0, 10, 128, 140, 200, 100_000, 300_000])
def test_a_truncated_file_is_named(tmp_path, size):
    task = write_cwru_pair(tmp_path)
    (tmp_path / "105.mat").write_bytes((tmp_path / "105.mat").read_bytes()[:size])
    with pytest.raises(InputError, match=r"105\.mat .*is (truncated|empty)"):
        catalog_for(*task)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        ([1, 2, np.nan, 4], "1 NaN or infinite samples, the first at sample 3"),
        ([1, 2, 1e300], "NaN or infinite"),
        ([3.0] * 5000, "constant"),
        ([], "empty"),
    ],
)
def test_unusable_samples_are_named(tmp_path, samples, cause):
    task = write_cwru_pair(tmp_path)
    write_cwru(tmp_path / "118.mat", 118, samples)
    with pytest.raises(InputError, match=rf"118\.mat .*{cause}"):
        catalog_for(*task)


def test_a_missing_sensor_is_named(tmp_path):
    with pytest.raises(InputError, match="no vector X105_BA_time"):
        catalog_for(*write_cwru_pair(tmp_path), "data.channels=[DE,BA]")


def test_real_files_give_ten_classes_at_one_rate(real_cwru):
    catalog = catalog_for(*real_cwru)
    assert len(catalog.classes) == 10
    assert catalog.recordings.height + len(catalog.missing) == 40
    assert set(catalog.recordings["fs"]) == {12_000}
    assert samples_of(catalog, "97").shape == (1, 60_985)  # a quarter of 243,938
    assert catalog_for(*real_cwru, "data=cwru4").classes == ["healthy", "inner", "ball", "outer"]


@pytest.mark.parametrize(("first", "label", "order"), [(105, "inner", 5.40), (130, "outer", 3.60)])
def test_real_files_show_their_known_envelope_lines(real_cwru, first, label, order):
    catalog = catalog_for(*real_cwru)
    for number in range(first, first + 4):
        row = catalog.signals.filter(recording=str(number)).row(0, named=True)
        envelope = np.abs(hilbert(samples_of(catalog, str(number))[0]))
        orders, power = periodogram(envelope, row["fs"] / row["shaft_hz"])
        band = (orders > 2.5) & (orders < 6.5)
        assert row["label"] == f"{label}_0.007"
        assert orders[band][power[band].argmax()] == pytest.approx(order, abs=0.03)


NAME_FORMS = [
    "12k_Drive_End_{code}{mils:03}_{load}_{number}.mat",
    "{number}@6_{load}.mat",
    "{load}/{size}-{fault}6.mat",
    "{code}{mils:03}_{load}_{wrong}.mat",
    "12k_DE/{code}{mils:03}_{load}.mat",
]


@pytest.mark.parametrize("form", NAME_FORMS)
def test_real_files_give_the_same_fingerprint_and_scores_under_users_names(
    real_cwru, real, tmp_path, form
):
    task = [*real_cwru, *TINY, "data.select.load=0"]
    original = catalog_for(*task)
    for recording in Cwru().find(real("cwru")):
        if recording.name in original.recordings["recording"]:
            tags, number = {"size": 0, **recording.tags}, int(recording.name)
            code = {"healthy": "normal", "inner": "IR", "outer": "OR", "ball": "B"}[tags["fault"]]
            name = form.format(
                **tags, code=code, mils=round(1000 * tags["size"]), number=number, wrong=number + 4
            )
            (tmp_path / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(recording.file, tmp_path / "copy" / name)
    before = run_job(settings_for(*task, f"output_dir={tmp_path}/a")).result
    after = run_job(
        settings_for(*task, f"output_dir={tmp_path}/b", f"data.root={tmp_path}/copy")
    ).result
    assert after["data_fingerprint"] == before["data_fingerprint"]
    assert after["metrics"] == before["metrics"]


def test_real_cwru_bearings_reads_each_fault_at_its_own_end(real_cwru):
    catalog = catalog_for(*real_cwru, "data=cwru_bearings")
    assert (catalog.recordings.height, catalog.recordings["bearing"].n_unique()) == (97, 18)
    for number, end, bpfo in (("105", "DE", 3.5848), ("278", "FE", 3.0530)):
        plain = catalog_for(
            *real_cwru,
            f"data.select.end={end}",
            f"data.channels={end}",
            "data.select.position=null",
        )
        np.testing.assert_array_equal(samples_of(catalog, number), samples_of(plain, number))
        assert catalog.signals.filter(recording=number)["bpfo"].item() == bpfo
    speeds = dict(catalog.signals.select("recording", "shaft_hz").iter_rows())
    assert (60 * speeds["158"], 60 * speeds["279"]) == pytest.approx((1797, 1776), abs=5)
