import numpy as np
import pytest
from scipy.io import loadmat
from scipy.signal import hilbert, periodogram

from layouts import write_ims, write_jnu, write_mfpt, write_xjtu
from spallbench.datasets.readers.ims import Ims
from spallbench.datasets.readers.mfpt import Mfpt
from spallbench.errors import InputError
from support import catalog_for, samples_of

PAPER_RUNS = ["1_1", "1_4", "1_5", "2_1", "2_3", "2_5", "3_1", "3_2", "3_3"]


def numbers_by_label(catalog):
    groups = catalog.recordings.group_by("label").agg("recording").iter_rows()
    return {
        label: [round(samples_of(catalog, n)[0].mean()) for n in names] for label, names in groups
    }


def strongest_envelope_order(catalog, name, low, high):
    row = catalog.signals.filter(recording=name).row(0, named=True)
    envelope = np.abs(hilbert(np.diff(samples_of(catalog, name)[0])))
    orders, power = periodogram(envelope, row["fs"] / row["shaft_hz"], nfft=1 << 19)
    band = (orders > low) & (orders < high)
    return orders[band][power[band].argmax()], row


def test_xjtu_has_the_papers_classes_from_the_ends_of_runs_in_integer_order(tmp_path, caplog):
    task = write_xjtu(tmp_path, [*PAPER_RUNS, "1_2"])
    catalog = catalog_for(*task, "data.healthy_files=2", "data.failed_files=3")
    assert [name[-3:] for name in catalog.classes] == ["1_1", *PAPER_RUNS]
    numbers = numbers_by_label(catalog)
    assert numbers.pop("healthy_Bearing1_1") == [1, 2]
    assert all(files == [10, 11, 12] for files in numbers.values())
    assert catalog.parts_by_class[3] == {"inner", "outer"}
    assert catalog.parts_by_class[8] == {"inner", "outer", "ball", "cage"}
    assert sorted(set(60 * catalog.signals["shaft_hz"])) == [2100, 2250, 2400]
    assert "1_1 at 12 of 123" in caplog.text
    assert catalog_for(*task, "data.channels=vertical").samples.max() < 0


def test_xjtu_never_takes_a_middle_file_of_a_thinned_copy_for_an_end(tmp_path):
    task = write_xjtu(tmp_path, ["1_1"], [1, 2, 60, 100, 122, 123])
    catalog = catalog_for(*task, "data.label=fault", "data.classes=[healthy,outer]")
    assert numbers_by_label(catalog) == {"healthy": [1, 2], "outer": [122, 123]}


def test_ims_labels_go_by_time_and_leave_out_the_unsure_and_the_dead(tmp_path):
    catalog = catalog_for(*write_ims(tmp_path))
    assert catalog.signals.select("label", "time").rows() == [
        ("healthy", 0),
        ("healthy", 499 * 600),
        ("outer", 532 * 600),
        ("outer", 981 * 600),
    ]
    assert set(catalog.signals["fs"]) == {20_480}


def test_ims_tells_runs_by_date_and_finds_each_bearings_column(tmp_path):
    write_ims(tmp_path)
    by_run = {recording.tags["run"]: recording for recording in Ims().find(tmp_path)}

    def columns(run, *channels):
        return [round(vector.mean()) for vector in Ims().read(by_run[run], channels).vectors]

    assert columns(1, "bearing3", "bearing3_y", "bearing4", "bearing4_y") == [5, 6, 7, 8]
    assert columns(2, "bearing1", "bearing4") == [1, 4]
    assert columns(3, "bearing3") == [3]
    with pytest.raises(InputError, match="Only run 1"):
        columns(2, "bearing1_y")


def test_real_ims_shows_the_outer_race_line_only_at_the_true_rate(real):
    catalog = catalog_for("data=ims", f"data.root={real('ims')}")
    order, row = strongest_envelope_order(catalog, "2004.02.17.16.32.39", 6, 10)
    assert order == pytest.approx(row["bpfo"], rel=0.005)  # 20 kHz would put it 2.3% low
    assert "2004.02.19.06.12.39" not in catalog.recordings["recording"]


def test_jnu_reads_copies_with_and_without_the_suffix_alike(tmp_path):
    catalog = catalog_for(*write_jnu(tmp_path / "a"))
    assert catalog_for(*write_jnu(tmp_path / "b", suffix="")).fingerprint == catalog.fingerprint
    assert catalog.classes == ["healthy", "inner", "outer", "ball"]
    row = catalog.signals.filter(recording="tb800_2").row(0, named=True)
    assert (row["label"], row["fs"], row["length"], row["bpfo"]) == ("ball", 50_000, 500, None)
    assert 60 * row["shaft_hz"] == pytest.approx(800)


@pytest.mark.parametrize("healthy", [True, False])
def test_mfpt_has_one_rate_and_no_field_recordings(tmp_path, healthy):
    catalog = catalog_for(*write_mfpt(tmp_path, healthy))
    assert catalog.classes == ["healthy", "inner", "outer"][not healthy :]
    assert catalog.recordings.select("fs", "length").rows() == [(48_828, 48_828)] * (2 + healthy)


def test_real_mfpt_files_agree_with_the_table_of_loads_and_orders(real):
    for recording in Mfpt().find(real("mfpt")):
        stored = loadmat(recording.file, simplify_cells=True)["bearing"]
        assert (float(stored["load"]), 60 * stored["rate"]) == (
            recording.tags["load"],
            recording.rpm,
        )
    catalog = catalog_for("data=mfpt", f"data.root={real('mfpt')}")
    for name, key in (("InnerRaceFault_vload_5", "bpfi"), ("OuterRaceFault_vload_5", "bpfo")):
        order, row = strongest_envelope_order(catalog, name, 3, 5)
        assert order == pytest.approx(row[key], rel=0.015)


@pytest.mark.parametrize(
    ("data", "classes"), [("xjtu", 10), ("ims", 2), ("jnu", 4), ("mfpt", 3), ("cwru_bearings", 3)]
)
def test_the_simulator_stands_in(data, classes):
    catalog = catalog_for(f"data={data}", "data.simulated=true", "data.simulation.seconds=0.02")
    assert catalog.recordings["label"].n_unique() == len(catalog.classes) == classes
