import os
import sys

import pytest

from layouts import PHM_STATES, write_phm, write_phm_sample
from spallbench.datasets.readers.phm import Phm
from spallbench.errors import InputError
from support import catalog_for

PAPER_CLASSES = ["healthy", "LA1", "LA1+LA2+LA3+LA4", "LA2", "LA3", "LA4", "G5", "G6", "G7", "G8"]
PAIR = "data.classes=[healthy,LA1]"
PLACES = [
    "motor_drive_end",
    "motor_fan_end",
    "gearbox_input",
    "gearbox_output",
    "left_axle",
    "right_axle",
]


def column_numbers(catalog):
    return catalog.samples.mean(axis=1).round().tolist()


@pytest.mark.parametrize(("release", "columns"), [("bjtu", [17, 11]), ("challenge", [16, 10])])
def test_both_releases_give_the_papers_classes(tmp_path, release, columns):
    catalog = catalog_for(*write_phm(tmp_path, release, [*PHM_STATES, "M1_G0_LA0_RA0"]))
    assert catalog.classes == PAPER_CLASSES
    assert sorted(catalog.recordings["label"]) == sorted(PAPER_CLASSES)
    assert column_numbers(catalog) == columns
    compound = catalog.signals.filter(label="LA1+LA2+LA3+LA4")["faults"][0]
    assert compound.to_list() == ["inner", "outer", "ball", "cage"]


@pytest.mark.parametrize(
    ("release", "firsts"), [("bjtu", [1, 4, 11, 14, 17, 21]), ("challenge", [1, 4, 10, 13, 16, 19])]
)
def test_channels_are_addressed_by_sensor_and_axis(tmp_path, release, firsts):
    channels = ",".join(f"{place}_{axis}" for place in PLACES for axis in "xyz")
    task = write_phm(tmp_path, release, PHM_STATES[:2])
    catalog = catalog_for(*task, PAIR, f"data.channels=[{channels}]")
    assert column_numbers(catalog) == [first + axis for first in firsts for axis in range(3)]


def test_kinematics_follow_the_sensor_and_so_cannot_reveal_the_label(tmp_path):
    signals = catalog_for(*write_phm(tmp_path, "bjtu")).signals
    kinematics = signals.select("channel", "shaft_hz", "bpfo").unique().sort("channel").rows()
    assert kinematics == [
        ("gearbox_input_x", 20, 5.111),
        ("left_axle_x", pytest.approx(20 * 16 / 107), 8.071),
    ]


def test_type_folders_lack_the_compound_class_and_the_remedy_works(tmp_path):
    for n in range(17):
        write_phm_sample(tmp_path / f"TYPE{n}" / "Sample1", "challenge", seed=n, rows=50)
    task = ["data=phm", f"data.root={tmp_path}"]
    with pytest.raises(InputError, match=r"class LA1\+LA2\+LA3\+LA4") as refusal:
        catalog_for(*task)
    catalog = catalog_for(*task, str(refusal.value).split('"')[1])
    assert catalog.classes == [name for name in PAPER_CLASSES if "+" not in name]
    states = {r.files["left_axle_x"].parts[-3]: r.tags["state"] for r in Phm().find(tmp_path)}
    expected = {0: "healthy", 4: "M4", 5: "G1", 9: "G5", 12: "G8", 13: "LA1", 16: "LA4"}
    assert {n: states[f"TYPE{n}"] for n in expected} == expected


def test_nesting_typos_and_stray_bytes_change_nothing(tmp_path):
    clean = catalog_for(*write_phm(tmp_path / "clean", "bjtu", PHM_STATES[:2]), PAIR)
    messy = tmp_path / "messy"
    for n, state in enumerate(PHM_STATES[:2]):
        folder = messy / "BJTU [1]" / state / state / "Sample_1"
        write_phm_sample(folder, "bjtu", seed=n, tone=0.2 * (n + 1))
        stray = os.fsdecode(b"\xa3\xac") if sys.platform == "linux" else "\ufffd"
        for file in list(folder.iterdir()):
            file.rename(folder / f"{file.stem.replace(state, 'M0_G5_LA0_RA0')}{stray}.csv")
    assert catalog_for("data=phm", f"data.root={messy}", PAIR).fingerprint == clean.fingerprint


def test_stages_that_reuse_sample_numbers_stay_apart(tmp_path):
    for seed, (stage, state) in enumerate((a, b) for a in ("one", "two") for b in PHM_STATES[:2]):
        write_phm_sample(tmp_path / stage / state / "Sample_1", "challenge", seed, rows=50)
    assert catalog_for("data=phm", f"data.root={tmp_path}", PAIR).recordings.height == 4


def test_only_the_files_asked_for_are_read(tmp_path):
    task = [*write_phm(tmp_path, "challenge", PHM_STATES[:2]), PAIR]
    next(tmp_path.rglob("data_motor.csv")).write_bytes(b"")
    next(tmp_path.rglob("data_gearbox.csv")).unlink()
    assert column_numbers(catalog_for(*task, "data.channels=left_axle_y")) == [17]
    with pytest.raises(InputError, match=r"data_gearbox\*\.csv is missing"):
        catalog_for(*task)


def test_a_file_cut_between_rows_is_noticed(tmp_path):
    task = [*write_phm(tmp_path, "challenge", PHM_STATES[:2]), PAIR]
    file = next(tmp_path.rglob("data_gearbox.csv"))
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:3001]))
    with pytest.raises(InputError, match=r"data_gearbox\.csv is truncated: it has 3,000 samples"):
        catalog_for(*task)


def test_a_cut_is_noticed_also_when_one_file_holds_all_channels(tmp_path):
    task = [*write_phm(tmp_path, "challenge", PHM_STATES[:2]), PAIR, "data.channels=left_axle_x"]
    file = next(tmp_path.rglob("data_leftaxlebox.csv"))
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:3001])[:-3])
    with pytest.raises(InputError, match="truncated: it has 3,000 samples, and other recordings"):
        catalog_for(*task)


def test_a_header_that_fits_neither_release_is_refused(tmp_path):
    task = [*write_phm(tmp_path, "challenge", PHM_STATES[:2]), PAIR]
    next(tmp_path.rglob("data_leftaxlebox.csv")).write_text("CH17,CH18\n1,2\n3,4\n")
    with pytest.raises(InputError, match="do not tell which release"):
        catalog_for(*task)


def test_mixed_releases_are_refused(tmp_path):
    for release in ("bjtu", "challenge"):
        write_phm(tmp_path / release, release, PHM_STATES[:2])
    with pytest.raises(InputError, match="may share samples"):
        catalog_for("data=phm", f"data.root={tmp_path}", PAIR)


def test_a_condition_cannot_be_selected_where_none_is_stated(tmp_path):
    task = write_phm(tmp_path, "challenge", PHM_STATES[:2])
    with pytest.raises(InputError, match="does not state its speed"):
        catalog_for(*task, PAIR, "data.select.speed=20")
