"""`data fetch` for the sets that come in archives. The download is replaced."""

import shutil
from subprocess import CalledProcessError

import bearing_datasets
import pytest

from support import command


@pytest.fixture
def fetch(monkeypatch, tmp_path):
    def with_programs(task, programs, build=lambda name, root: root / name):
        monkeypatch.setenv("SPALLBENCH_DATA", str(tmp_path))
        monkeypatch.setattr(shutil, "which", lambda name: name if name in programs else None)
        monkeypatch.setattr(bearing_datasets, "build", build)
        return command("data", "fetch", *task.split(), "--yes")

    return with_programs


@pytest.mark.parametrize(
    ("task", "programs", "lacking"),
    [
        ("xjtu", [], "unrar"),
        ("xjtu", ["bsdtar"], "unrar"),
        ("ims", [], "bsdtar"),
        ("ims", ["unrar"], "bsdtar"),
        ("library data.name=paderborn", [], "unrar or bsdtar"),
        ("library data.name=unsw", ["unrar"], "bsdtar"),
    ],
)
def test_a_lacking_program_is_named_before_the_download(fetch, task, programs, lacking):
    done = fetch(task, programs, lambda *_, **__: pytest.fail("It downloads."))
    assert done.returncode == 1 and f"needs {lacking} on the PATH" in done.stderr


@pytest.mark.parametrize(
    ("task", "programs"),
    [
        ("xjtu", ["unrar"]),
        ("ims", ["bsdtar"]),
        ("library data.name=paderborn", ["bsdtar"]),
        ("mfpt", []),
    ],
)
def test_one_fitting_program_is_enough(fetch, task, programs):
    assert fetch(task, programs).returncode == 0


def test_a_program_that_fails_is_named(fetch):
    def build(name, root):
        raise CalledProcessError(2, ["unrar", "x"])

    assert "unrar could not unpack" in fetch("xjtu", ["unrar"], build).stderr
