import logging
import os
import shutil

import numpy as np
import pytest
from scipy.io import wavfile

from layouts import write_noise
from spallbench.datasets.labels import faults_named_in
from spallbench.errors import InputError
from support import TINY, catalog_for, command, samples_of

FACTS = ["recording", "label", "bearing", "condition", "shaft_hz"]


def facts(*task):
    return catalog_for(*task).signals.select(FACTS).rows()


def test_subfolders_are_classes_and_other_files_are_passed_over(tmp_path):
    task = write_noise(tmp_path, "good/a.npy", "good/day2/a.npy", "内圈/a.npy", "stray.npy")
    for name in ("good/README.txt", "good/photo.jpg", "good/~$a.xlsx", "good/.DS_Store"):
        (tmp_path / name).write_text("no signal")
    assert facts(*task, "data.rpm=1200") == [
        ("good/a.npy", "good", "good", None, 20),
        ("good/day2/a.npy", "good", "good", None, 20),
        ("内圈/a.npy", "内圈", "内圈", None, 20),
    ]


def test_train_and_test_folders_do_not_become_classes(tmp_path):
    task = write_noise(tmp_path, "train/a/1.npy", "train/b/1.npy", "test/a/1.npy")
    with pytest.raises(InputError, match="would become a class") as refusal:
        catalog_for(*task)
    assert catalog_for(*task, str(refusal.value).split('"')[1]).classes == ["a", "b"]


@pytest.mark.parametrize("suffix", ["", ".npy", ".*"])
def test_a_pattern_names_the_fields(tmp_path, suffix):
    task = write_noise(
        tmp_path, "x/ok_B1_600rpm.npy", "Outer_B2_900RPM.npy", "outer_b2_600rpm.npy", "z.npy"
    )
    task.append(f"data.pattern='{{label}}_{{bearing}}_{{rpm}}rpm{suffix}'")
    assert [row[1:] for row in facts(*task)] == [
        ("Outer", "B2", "900rpm", 15),
        ("Outer", "B2", "600rpm", 10),
        ("ok", "B1", "600rpm", 10),
    ]
    assert len(facts(*task, "+data.select.rpm=600")) == 2


@pytest.mark.parametrize(
    "manifest",
    [
        "file,label,bearing,condition,rpm,rate\nx/a.npy,ok,1,low,1500.6,6000\nb.npy,worn,2,high,3000,\n",
        "\ufeffMy rig\r\n\r\nFile;Label;Bearing;Condition;RPM;Rate (Hz)\r\n"
        "x\\a.npy; ok ;1;low;1500,6;6 kHz\r\n;;;;;\r\nb.npy;worn;2;high;3000;\r\n",
        'label\tfs\tfile\trpm\tbearing\tcondition\n"ok"\t6000\tx/a.npy\t1500.6\t1\tlow\nworn\t\tb.npy\t3000\t2\thigh',
    ],
)
def test_a_manifest_as_users_save_it(tmp_path, manifest):
    task = write_noise(tmp_path, "x/a.npy", "b.npy", "unlisted.npy")
    (tmp_path / "manifest.csv").write_bytes(manifest.encode())
    assert facts(*task) == [
        ("b.npy", "worn", "2", "high", 50),
        ("x/a.npy", "ok", "1", "low", pytest.approx(25.01)),
    ]
    assert catalog_for(*task).recordings.select("fs", "length").rows() == [
        (6000, 6000),
        (6000, 12_000),
    ]


def test_a_name_that_a_pattern_could_split_in_two_ways_is_refused(tmp_path):
    task = write_noise(tmp_path, "inner_outer_B1_25.6kHz.npy", "inner_B2_25.6kHz.npy")
    with pytest.raises(InputError, match="label could be inner or inner_outer"):
        catalog_for(*task, "data.pattern='{label}_{bearing}_{rate}kHz'")
    catalog = catalog_for(*task, "data.pattern='{label}_{bearing:[^_]+}_{rate}kHz'")
    assert (catalog.classes, set(catalog.signals["fs"])) == (["inner", "inner_outer"], {25_600})
    with pytest.raises(InputError, match="matches no file, such as inner_B2"):
        catalog_for(*task, "data.pattern='{label}-{bearing}'")


def test_a_manifests_numbers_go_by_value_and_unit(tmp_path):
    task = write_noise(tmp_path, "a.npy", "b.npy", "c.npy")
    (tmp_path / "manifest.csv").write_text(
        "file,label,Speed (Hz),Sample rate [kHz],load,size\n"
        "a.npy,ok,25,25.6,2,\nb.npy,worn,25.0,25.6,2.0,0.50\nc.npy,worn,30,25.6,2,1.0\n"
    )
    signals = catalog_for(*task, "+data.select.size=0.5").signals
    assert signals.select("condition", "shaft_hz", "fs").rows() == [("1500rpm_2", 25, 25_600)] * 2


def test_a_manifest_can_take_several_recordings_from_one_file(tmp_path):
    np.save(
        tmp_path / "all.npy",
        np.random.default_rng(0).standard_normal((3000, 3)) + np.array([10, 20, 30]),
    )
    (tmp_path / "list.csv").write_text("file,label,channel\nall.npy,a,3\nall.npy,b,1\n")
    catalog = catalog_for(*write_noise(tmp_path), "data.manifest=list.csv")
    assert [round(samples_of(catalog, f"all.npy:{n}").mean()) for n in (1, 3)] == [10, 30]


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("file,kind\na.npy,x\n", "columns file and label"),
        ("file,label\na.npy,x\nc.npy,y\n", "line 3: the file c.npy is not in"),
        ("file,label\na.npy,x\nb.npy,\n", "line 3 needs a file and a label"),
        ("file,label\na.npy,x\na.npy,y\n", "line 3 lists a.npy again"),
        ("file,label,rpm\na.npy,x,1500,5\n", "no more cells"),
        ("file,label,rate\na.npy,x,fast\n", "rate must be a positive number, not 'fast'"),
        ("file;label;rate\na.npy;x;25.600\n", "thousands mark"),
        ("file,label,bearing\na.npy,x,1\nb.npy,y,\n", "line 3 names no bearing"),
    ],
)
def test_a_faulty_manifest_names_the_line(tmp_path, manifest, message):
    task = write_noise(tmp_path, "a.npy", "b.npy")
    (tmp_path / "manifest.csv").write_text(manifest)
    with pytest.raises(InputError, match=message):
        catalog_for(*task)


def test_an_edited_manifest_is_not_hidden_by_the_cache(tmp_path):
    task = write_noise(tmp_path, "a.npy", "b.npy")
    for fs, label in ((6000, "x"), (3000, "z")):
        (tmp_path / "manifest.csv").write_text(f"file,label,rate\na.npy,{label},{fs}\nb.npy,y,\n")
        assert catalog_for(*task).recordings.select("label", "fs").row(0) == (label, fs)


def test_different_rates_are_resampled_to_one(tmp_path):
    for label, fs, hz in (("a", 44_100, 1000), ("b", 25_600, 3000)):
        (tmp_path / label).mkdir()
        wavfile.write(tmp_path / label / "x.wav", fs, np.sin(2 * np.pi * hz * np.arange(fs) / fs))
    catalog = catalog_for("data=folder", f"data.root={tmp_path}")
    assert catalog.recordings["length"].to_list() == [25_600, 25_600]
    peaks = [np.abs(np.fft.rfft(samples_of(catalog, f"{n}/x.wav")[0])).argmax() for n in "ab"]
    assert peaks == [1000, 3000]


def test_a_copy_counts_once_unless_it_claims_another_bearing(tmp_path):
    task = write_noise(tmp_path, "a/1.npy", "b/2.npy")
    shutil.copy(tmp_path / "a/1.npy", tmp_path / "a/3.npy")
    catalog = catalog_for(*task)
    assert catalog.recordings.height == 2
    assert catalog.skipped_copies == {str(tmp_path / "a/3.npy"): str(tmp_path / "a/1.npy")}
    with pytest.raises(InputError, match="same samples under different bearings"):
        catalog_for(*task, "data.pattern='{label}/{bearing}'")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    task = write_noise(tmp_path, "a/1.npy", "b/1.npy")
    with (tmp_path / "a/1.npy").open("ab") as file:
        file.truncate(2 * 10**9 + 1)
    with pytest.raises(InputError, match="limit of 2 GB"):
        catalog_for(*task)


@pytest.mark.parametrize(
    ("label", "parts"),
    [
        ("Normal", []),
        ("InnerRaceFault", ["inner"]),
        ("IR007", ["inner"]),
        ("B014", ["ball"]),
        ("outer+cage", ["outer", "cage"]),
        ("外圈故障", ["outer"]),
        ("ball_bearing_innerfault", ["inner"]),
        ("normal_load_outer_no1", ["outer"]),
        ("unbalance", None),
        ("abnormal", None),
        ("not ok", None),
        ("class B", None),
        ("motor", None),
        ("unbalance_normal_load", None),
        ("非正常", None),
        ("inner_ok", None),
        ("N_OK", None),
        ("low_health", None),
        ("滚珠轴承", None),
        ("B01_inner", ["inner"]),
        ("outer_400N", ["outer"]),
        ("fault or wear", None),
        ("inner or outer", None),
        ("outer_ring_loose", None),
        ("OR021@6", ["outer"]),
        ("OR_fault", ["outer"]),
        ("rolling element defect 0.5mm", ["ball"]),
        ("正常", []),
    ],
)
def test_parts_are_read_from_labels_only_where_they_are_named(label, parts):
    faults = faults_named_in(label)
    assert (faults if faults is None else [fault.part for fault in faults]) == parts


@pytest.mark.parametrize("orders", ["6205", "SKF 6205-2RS", "{bpfi:5.4152,bpfo:3.5848}"])
def test_a_bearing_type_or_the_two_races_give_all_fault_orders(tmp_path, orders):
    task = write_noise(tmp_path, "good/a.npy", "inner/a.npy")
    found = catalog_for(*task, f"data.orders={orders}").signals.select("bpfi", "bpfo", "bsf", "ftf")
    assert found.row(0) == pytest.approx((5.4152, 3.5848, 2.3568, 0.3983), abs=1e-3)


@pytest.mark.parametrize(
    ("orders", "message"), [("6299", "not in the table"), ("{bpfi:5}", "data.orders needs")]
)
def test_an_unknown_bearing_is_explained(tmp_path, orders, message):
    with pytest.raises(InputError, match=message):
        catalog_for(*write_noise(tmp_path, "good/a.npy", "inner/a.npy"), f"data.orders={orders}")


def test_the_user_can_say_what_a_label_means_and_each_reading_is_printed(tmp_path, caplog):
    task = write_noise(tmp_path, "K001/a.npy", "KA04/a.npy", "inner/a.npy", "inner_ok/a.npy")
    with caplog.at_level(logging.INFO):
        catalog = catalog_for(*task, "+data.faults={healthy:k001,outer:KA04,ball:[KA04]}")
    assert catalog.signals["faults"].to_list() == [[], ["outer", "ball"], ["inner"], None]
    assert "K001 = healthy, KA04 = outer+ball, inner = inner, inner_ok = unknown" in caplog.text
    with pytest.raises(InputError, match="Did you mean K001"):
        catalog_for(*task, "+data.faults.healthy=K01")


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        *((encoding, "内圈") for encoding in ("utf-8", "utf-16", "utf-16-le", "gbk")),
        *((encoding, "Außenring") for encoding in ("utf-8", "cp1252")),
        ("utf-8", "Meë Vômü-Vuçfîsâ"),
    ],
)
def test_a_manifest_in_excels_encodings(tmp_path, encoding, label):
    task = write_noise(tmp_path, "a.npy", "b.npy")
    text = f"file,label,condition\na.npy,{label},light load\nb.npy,healthy,heavy load\n"
    (tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
    assert catalog_for(*task).classes == [label, "healthy"]


@pytest.mark.parametrize("manifest", ["", "file,label,rate\na/x.wav,a,48000\nb/x.wav,b,48000\n"])
def test_two_recorders_of_one_machine_look_alike_whatever_rate_is_given(tmp_path, manifest):
    for label, fs in (("a", 48_000), ("b", 48_828)):
        (tmp_path / label).mkdir()
        tone = np.sin(2 * np.pi * 3000 * np.arange(fs) / fs)
        wavfile.write(tmp_path / label / "x.wav", fs, tone)
    if manifest:
        (tmp_path / "manifest.csv").write_text(manifest)
    catalog = catalog_for("data=folder", f"data.root={tmp_path}", "data.fs=48000")
    a, b = (samples_of(catalog, f"{label}/x.wav")[0, 500:1500] for label in "ab")
    np.testing.assert_allclose(a, b, atol=1e-3)


def test_a_class_that_cannot_be_read_is_an_error(tmp_path, monkeypatch):
    task, scandir = write_noise(tmp_path, "a/1.npy", "b/1.npy", "c/1.npy"), os.scandir

    def without_permission(path):  # no mode bit stops root
        if str(path) == str(tmp_path / "c"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", without_permission)
    with pytest.raises(InputError, match=r"c cannot be read\. Give yourself permission"):
        catalog_for(*task)


@pytest.mark.parametrize(("target", "message"), [("b", "one folder"), ("gone", "not there")])
def test_a_class_that_links_to_another_or_to_nothing_is_an_error(tmp_path, target, message):
    task = write_noise(tmp_path, "a/day1/1.npy", "b/1.npy")
    (tmp_path / "a" / "latest").symlink_to("day1")
    assert catalog_for(*task).recordings.height == 2
    (tmp_path / "c").symlink_to(target)
    with pytest.raises(InputError, match=message):
        catalog_for(*task)


@pytest.mark.parametrize("output_dir", ["multirun_outputs", ".", "results/today"])
def test_the_output_never_becomes_a_class(tmp_path, monkeypatch, output_dir):
    monkeypatch.chdir(tmp_path)
    task = [*write_noise(tmp_path, "a/1.npy", "b/1.npy"), "data.root=."]
    done = command("train", *task, *TINY, "logger=csv", f"output_dir={output_dir}")
    assert done.returncode == 0, done.stderr
    assert command("report", output_dir).returncode == 0
    assert catalog_for(*task).classes == ["a", "b"]


def test_too_many_samples_are_refused_from_the_header(tmp_path):
    task = write_noise(tmp_path, "a/1.npy", "b/1.npy")
    wavfile.write(path := tmp_path / "a" / "long.wav", 12_000, np.arange(100, dtype=np.int16))
    with path.open("ab") as file:
        file.truncate(19 * 10**8)
    with pytest.raises(InputError, match="the limit is 250,000,000"):
        catalog_for(*task)
