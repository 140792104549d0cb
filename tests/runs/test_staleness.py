"""Repeating a job after its code or data have changed."""

import json
import shutil
import sys
import types

import polars as pl
import pytest

from layouts import write_noise
from spallbench.digests import PACKAGE
from spallbench.runs.hardware import Hardware
from spallbench.store.folder import read_run
from support import TINY, command, fit_folder, reused

NET = """
import json, os
from pathlib import Path
import numpy as np, torch
from torch import nn

class Net(nn.Module):
    def __init__(self, in_channels, window, n_classes):
        super().__init__()
        self.layer = nn.Linear(window, n_classes)
        self.gain = json.loads((Path(__file__).parent / "options" / "net.json").read_text())
        offset = np.loadtxt(Path(__file__).parent / "offset.csv")
        self.register_buffer("offset", torch.tensor(offset))

    def forward(self, signal):
        from own_helpers.scale import FACTOR
        sign = float(os.environ.get("OWN_SIGN", 1))
        return sign * FACTOR * self.gain * self.layer(signal[:, 0])
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """Runs `train` on a user's model as a new process would, and returns the command's outcome."""
    files = {
        "mine/own_net.py": NET,
        "mine/options/net.json": "1",
        "mine/offset.csv": "0",
        "mine/model/own.yaml": "_target_: own_net.Net\nwindow: 256\n",
        "lib/own_helpers/__init__.py": "",
        "lib/own_helpers/scale.py": "FACTOR = 1",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.syspath_prepend(tmp_path / "lib")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.startswith("own_")]:
            del sys.modules[name]

    def run(*more, action="train"):
        forget()
        monkeypatch.setattr("spallbench.digests._FIRST_SEEN", {})
        job = [*TINY[1:], "model=own", f"output_dir={tmp_path}/out"] * (action == "train")
        return command(action, *job, *more, "--config-dir", tmp_path / "mine")

    yield run
    forget()


def runs_in(tmp_path):
    return [read_run(folder) for folder in sorted((tmp_path / "out" / "runs").iterdir())]


@pytest.mark.parametrize("sweep", [[], ["-m"]])
@pytest.mark.parametrize("edit", ["helper", "json", "csv", "environment"])
def test_whatever_changes_a_users_model_refits_it(own, tmp_path, monkeypatch, edit, sweep):
    assert own(*sweep).returncode == 0
    again = own(*sweep).stderr
    assert "finished already" in again if sweep else "Reusing the fit" in again
    if edit == "helper":
        (tmp_path / "lib/own_helpers/scale.py").write_text("FACTOR = 1.0")
    elif edit == "json":
        (tmp_path / "mine/options/net.json").write_text("1.0")
    elif edit == "csv":
        (tmp_path / "mine/offset.csv").write_text("1")
    else:
        monkeypatch.setenv("OWN_SIGN", "-1")
    assert own(*sweep).returncode == 0
    current, earlier = runs_in(tmp_path)
    assert not reused(current) and current.result["fit"] != earlier.result["fit"]
    again = own(*sweep).stderr
    assert "finished already" in again if sweep else "Reusing the fit" in again


def test_unrelated_files_and_messages_change_nothing(own, tmp_path, monkeypatch):
    package = shutil.copytree(PACKAGE, tmp_path / "package")
    monkeypatch.setattr("spallbench.runs.identity.PACKAGE", package)
    own()
    for name in ("mine/plot.py", "lib/own_helpers/other.py", "mine/a.json", "package/cli/job.py"):
        (tmp_path / name).write_text("[]")
    assert "Reusing the fit" in own().stderr
    own("seed=1")
    assert len({run.result["code"] for run in runs_in(tmp_path)}) == 1


def test_a_class_without_a_file_is_never_reused(job, monkeypatch):
    notebook = types.ModuleType("notebook_cell")
    monkeypatch.setitem(sys.modules, "notebook_cell", notebook)
    exec(
        "from spallbench.models.networks import wdcnn\nclass Net(wdcnn.Wdcnn): pass", vars(notebook)
    )
    first, second = (job("model._target_=notebook_cell.Net") for _ in range(2))
    assert not reused(second) and first.result["code"] == second.result["code"]


@pytest.mark.parametrize("has_probe", [True, False])
def test_a_model_that_was_edited_is_not_exported(own, tmp_path, monkeypatch, has_probe):
    own("trainer.precision=32-true")
    (run,) = runs_in(tmp_path)
    if not has_probe:  # as in the first release
        record = json.loads((file := fit_folder(run) / "fit.json").read_text())
        file.write_text(json.dumps(record | {"probe": None}))
    (tmp_path / "lib/own_helpers/scale.py").write_text("FACTOR = -1")
    done = own(run.folder, "-o", tmp_path / "a.spall", action="export")
    assert "The model has changed" in done.returncode and not (tmp_path / "a.spall").exists()


def test_added_files_supersede_a_result_which_can_still_be_exported(job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = write_noise(tmp_path / "rig", "a/1.npy", "b/1.npy")
    task.append("trainer.precision=32-true")
    first = job(*task)
    write_noise(tmp_path / "rig", "a/2.npy", "c/1.npy")
    second = job(*task)
    current, earlier = runs_in(tmp_path)
    assert current == second and earlier.result == first.result

    assert command("report", "out").returncode == 0
    assert pl.read_csv("out/report/leaderboard.csv").height == 1
    assert pl.read_csv("out/report/superseded.csv").row(0)[:2] == (earlier.folder.name, "the data")
    assert command("report", earlier.folder, "--out", "alone").returncode == 0
    assert "SUPERSEDED" in (tmp_path / "alone" / "leaderboard.md").read_text()

    assert (
        json.loads(command("export", earlier.folder, "--json").stdout)["forms"][1]["agreement"] == 1
    )
    chosen = json.loads(command("export", "out/runs/folder-wdcnn-*", "--json").stdout)
    assert chosen["bundle"] == f"{current.folder.name}.spall"

    (tmp_path / "rig/a/2.npy").unlink()
    shutil.rmtree(tmp_path / "rig/c")
    assert reused(job(*task))
    assert [run.result["fit"] for run in runs_in(tmp_path)] == [
        r.result["fit"] for r in (first, second)
    ]


@pytest.mark.parametrize("name", ["runs/*/predictions.parquet", "fits/*/*/weights.npz"])
def test_a_truncated_file_is_made_again_and_explained_by_export(tmp_path, name):
    words = ["train", "-m", *TINY, f"output_dir={tmp_path}"]
    command(*words)
    (file,), (run,) = tmp_path.glob(name), tmp_path.glob("runs/*")
    file.write_bytes((whole := file.read_bytes())[:900])
    assert "missing or damaged" in command("export", run, "-o", tmp_path / "a.spall").returncode
    assert "finished already" not in command(*words).stderr
    assert len(file.read_bytes()) == len(whole)


def test_a_run_folder_is_no_config_folder_and_rerun_repeats_it(job, tmp_path):
    first = job("seed=3", "noise.snr_db=0")
    done = command("train", "--config-dir", first.folder, "--config-name", "config")
    assert done.returncode == 2 and f"spallbench rerun {first.folder}" in done.stderr
    assert command("rerun", first.folder, "--output-dir", tmp_path / "again").returncode == 0
    again = read_run(tmp_path / "again" / "runs" / first.folder.name)
    assert not reused(again) and again.result["metrics"] == first.result["metrics"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_in_a_checkpoint_is_one_line(tmp_path, monkeypatch):
    import resource

    words = ["train", *TINY, f"output_dir={tmp_path}"]
    command(*words, "seed=1")  # fills the cache
    monkeypatch.setattr("spallbench.training.checkpoints._SECONDS_APART", 0)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        done = command(*words)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "free disk space" in done.stderr.splitlines()[-1]


def test_a_gpu_sweep_on_a_cluster_is_resumed_from_a_node_without_one(tmp_path, monkeypatch):
    words = ["train", "-m", *TINY, "trainer.accelerator=cuda", f"output_dir={tmp_path}"]
    with monkeypatch.context() as node:
        node.setattr(
            "spallbench.runs.hardware.choose_hardware", lambda _: Hardware("cpu", "32-true")
        )
        assert command(*words).returncode == 0
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    done = command(*words, "hydra/launcher=submitit_slurm")
    assert done.returncode == 0 and "1 of 1 jobs are finished already" in done.stderr
