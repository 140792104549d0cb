"""The copies are built by bearing-datasets' own builders, from files written here."""

import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml

from layouts import (
    PHM_STATES,
    write_cwru_pair,
    write_ims,
    write_jnu,
    write_mfpt,
    write_phm_sample,
    write_xjtu,
)
from spallbench.cli import data as data_command
from spallbench.errors import InputError
from support import catalog_for

bearing_datasets = pytest.importorskip("bearing_datasets")
SPECS = Path(bearing_datasets.__file__).parent / "datasets"


def local_spec(name, originals, work):
    folder = shutil.copytree(SPECS / name, work / "specs" / name)
    spec = yaml.safe_load((folder / "dataset.yaml").read_text(encoding="utf-8"))
    spec["sources"] = [{"type": "local", "path": str(originals)}]
    spec["files"] = [
        f.relative_to(originals).as_posix() for f in originals.rglob("*") if f.is_file()
    ]
    (folder / "dataset.yaml").write_text(yaml.safe_dump(spec))
    (folder / "files.lock.json").unlink()
    if name == "cwru":
        header, *rows = (folder / "files.csv").read_text().splitlines(keepends=True)
        (folder / "files.csv").write_text(
            header + "".join(r for r in rows if r.split(",")[0] in spec["files"])
        )
    return folder


def built(name, originals, work):
    bearing_datasets.build(local_spec(name, originals, work), root=work / "library")
    return f"data.root={work / 'library'}"


def write_bogie(raw):
    """The builder insists on 51 states of 9 samples, in a zip of three parts."""
    others = [f"M{m}_G{g}_LA0_RA0" for m in range(1, 5) for g in range(9)]
    states = [*PHM_STATES, *others, *(f"M0_G{g}_LA0_RA0" for g in range(1, 5)), "M0_G0_LA0_RA1"]
    files = raw.parent / "unpacked"
    for seed, (state, n) in enumerate((state, n) for state in states for n in range(9)):
        condition = f"{(20, 40, 60)[n % 3]}Hz_{('0', '+10', '-10')[n // 3]}kN"
        write_phm_sample(files / "BJTU" / state / f"Sample_{n + 1}", "bjtu", seed, 8, condition)
    raw.mkdir()
    with zipfile.ZipFile(raw / "BJTU_RAO_Bogie_Datasets.zip", "w") as archive:
        for file in files.rglob("*.csv"):
            archive.write(file, file.relative_to(files))
    (raw / "BJTU_RAO_Bogie_Datasets.z01").touch()
    (raw / "BJTU_RAO_Bogie_Datasets.z02").touch()
    return ["data=phm", f"data.root={files}"]


TASKS = {
    "cwru": write_cwru_pair,
    "jnu": write_jnu,
    "bjtu_bogie": write_bogie,
    "ims": lambda raw: write_ims(raw / "4. Bearings" / "4. Bearings" / "IMS"),
    "mfpt": lambda raw: write_mfpt(
        raw / "MFPT-Fault-Data-Sets-20200227T131140Z-001" / "MFPT Fault Data Sets"
    ),
    "xjtu_sy": lambda raw: [
        *write_xjtu(raw / "XJTU-SY_Bearing_Datasets", ["1_1", "2_1", "3_2"]),
        "data.label=fault",
        "data.classes=[healthy,outer,inner]",
    ],
}


@pytest.mark.parametrize("name", TASKS)
def test_a_task_gives_the_same_catalog_on_the_built_copy(tmp_path, name):
    task = TASKS[name](tmp_path / "raw")
    original, copy = catalog_for(*task), catalog_for(*task, built(name, tmp_path / "raw", tmp_path))
    assert copy.fingerprint == original.fingerprint
    np.testing.assert_array_equal(copy.samples, original.samples)


def test_any_set_is_reached_by_name_and_labelled_by_its_metadata(tmp_path):
    original = catalog_for(*write_jnu(tmp_path / "raw"))
    task = ["data=library", "data.name=jnu", built("jnu", tmp_path / "raw", tmp_path)]
    columns = ["recording", "label", "condition", "fs", "shaft_hz", "faults", "digest"]
    assert catalog_for(*task).signals.select(columns).equals(original.signals.select(columns))
    chosen = catalog_for(*task, "data.label=native_label", "+data.select.speed_rpm=600")
    assert (chosen.classes, chosen.recordings.height) == (["ib", "n", "ob", "tb"], 4)


def test_the_packages_own_folder_is_searched_too(tmp_path, monkeypatch):
    original = catalog_for(*write_jnu(tmp_path / "raw"))
    built("jnu", tmp_path / "raw", tmp_path)
    monkeypatch.setenv("BEARING_DATASETS_ROOT", str(tmp_path / "library"))
    assert catalog_for("data=jnu").fingerprint == original.fingerprint


def test_several_channels_need_a_choice_and_ims_gets_its_true_rate(tmp_path):
    TASKS["ims"](tmp_path / "raw")
    task = ["data=library", "data.name=ims", built("ims", tmp_path / "raw", tmp_path)]
    task += ["data.label=run_id", "data.classes=[test2,test3]"]
    with pytest.raises(InputError, match=r"several signals.*data\.channels"):
        catalog_for(*task)
    signals = catalog_for(*task, "data.channels=bearing2").signals
    assert set(signals["fs"]) == {20_480}
    assert signals["bpfo"][0] == pytest.approx(236.4 * 60 / 2000, abs=0.01)


def test_fetch_builds_through_the_package_where_tasks_look(tmp_path, monkeypatch, capsys):
    original = catalog_for(*TASKS["mfpt"](tmp_path / "raw"))
    local_spec("mfpt", tmp_path / "raw", tmp_path)
    monkeypatch.setattr(sys.modules["bearing_datasets.build"], "DATASETS_DIR", tmp_path / "specs")
    monkeypatch.setenv("SPALLBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(sys, "argv", ["spallbench", "fetch", "mfpt"])
    monkeypatch.setattr(data_command, "show_notes", lambda: None)
    with pytest.raises(SystemExit, match="0"):
        data_command.main()
    assert "download 0.06 GB" in capsys.readouterr().out
    assert catalog_for("data=mfpt").fingerprint == original.fingerprint


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("library", "Add data.name"),
        ("padderborn", "Did you mean paderborn"),
        ("seu", "data fetch library"),
    ],
)
def test_a_set_that_is_not_at_hand_says_what_to_do(name, message):
    with pytest.raises(InputError, match=message):
        catalog_for("data=library", f"data.name={name}")


def test_without_the_package_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "bearing_datasets", None)
    with pytest.raises(InputError, match=r"\[library\]"):
        catalog_for("data=library", "data.name=seu")
