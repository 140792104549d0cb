"""What Windows does differently, as far as another system can show it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from scipy.io import wavfile

from spallbench.cli.wildcards import expand_wildcards
from spallbench.composing import compose_settings
from spallbench.overrides import for_hydra, quoted
from spallbench.sweeps.grid import swept_values
from support import REPOSITORY

PATHS = [
    r"\\nas\share",
    r"\\nas\share\rig 1",
    "\\\\nas\\share\\",
    r"\\nas\share\(old)\[1]",
    r"\\nas\d$\轴承",
    r"\\nas\it's\轴承",
    r"\\?\C:\rig",
    r"C:\data\new",
    "D:\\",
    "D:\\轴承\\",
    r"rig\ a\b",
]
NAMES = ("正常", "内圈𠀀")  # the last letter needs two escapes in JSON


def value_of(override):
    return OverridesParser.create().parse_override(override).value()


@pytest.mark.parametrize("path", PATHS)
def test_a_path_keeps_its_backslashes_in_a_job_a_sweep_and_a_search(path):
    (word,) = for_hydra([f"data.root={path}"])
    assert compose_settings([word]).data.root == path
    assert value_of("data.root=" + swept_values([word])["data.root"][0]) == path
    assert quoted(word) == word


def test_paths_can_be_swept_and_listed():
    paths = [r"\\nas\a", r"\\nas\b"]
    for typed in (r"\\nas\a,\\nas\b", r"'\\nas\a',\\nas\b"):
        values = swept_values([quoted(f"key={typed}")])["key"]
        assert [value_of(f"key={value}") for value in values] == paths
        assert value_of(quoted(f"key=[{typed}]")) == paths


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(r"x\ \(g\)", "x (g)"), (r"a\,b", "a,b"), (r"'\\nas\a'", r"\\nas\a"), (r"C:\\a", r"C:\a")],
)
def test_hydras_own_escapes_still_hold(typed, meant):
    assert value_of(quoted(f"key={typed}")) == meant


def test_wildcards_are_expanded_unless_they_are_a_files_name(tmp_path):
    b, a, odd = files = [tmp_path / name for name in ("b.wav", "a.wav", "[ab].wav")]
    for file in files:
        file.touch()
    assert expand_wildcards([tmp_path / "?.wav", str(odd), "*.none"]) == [a, b, odd, Path("*.none")]


def test_every_command_prints_chinese_names_to_a_cp1252_stream(tmp_path):
    def run(*words):
        program = [sys.executable, "-c", "from spallbench.cli.main import main; main()"]
        done = subprocess.run(
            [sys.executable, REPOSITORY / "train.py", *words[1:]]
            if words[0] == "train.py"
            else [*program, *words],
            cwd=tmp_path,
            env=os.environ | {"PYTHONIOENCODING": "cp1252"},
            capture_output=True,
            encoding="cp1252",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    rng, time = np.random.default_rng(0), np.arange(60_000) / 12_000
    for name, tone in zip(NAMES, (300, 900), strict=True):
        (tmp_path / "轴承" / name).mkdir(parents=True)
        signal = np.sin(2 * np.pi * tone * time) + rng.normal(0, 0.3, len(time))
        wavfile.write(tmp_path / "轴承" / name / "录音.wav", 12_000, signal.astype("float32"))
    data = ["data=folder", "data.root=轴承"]
    task = [*data, "model=smm", "data.windows_per_class=16", "output_dir=结果", "logger=none"]

    assert r"\u6b63\u5e38" in run("train.py", *task)
    assert r"\u6b63\u5e38" in run("data", "check", *data)
    assert r"\u7ed3\u679c" in run("report", "结果")
    (folder,) = (tmp_path / "结果" / "runs").iterdir()
    assert r"\u7ed3\u679c" in run("tune", *task, "model.C=1,2", "--trials", "1")
    assert json.loads(run("export", folder, "-o", "模型.spall", "--json"))["bundle"] == "模型.spall"
    diagnose = ["diagnose", f"轴承/{NAMES[1]}/录音.wav", "--model", "模型.spall"]
    assert r"\u5f55\u97f3" in run(*diagnose)
    assert Path(json.loads(run(*diagnose, "--json"))["file"]) == Path(diagnose[1])
