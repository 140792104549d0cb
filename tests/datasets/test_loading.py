import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from layouts import CWRU_PAIR, write_cwru, write_cwru_pair
from spallbench.datasets.readers.cwru import Cwru
from spallbench.errors import InputError
from support import catalog_for, samples_of


@pytest.fixture
def task(tmp_path, monkeypatch):
    monkeypatch.setenv("SPALLBENCH_CACHE", str(tmp_path / "cache"))
    return write_cwru_pair(tmp_path / "cwru")


def test_a_second_load_parses_nothing(task, monkeypatch):
    first = catalog_for(*task)
    monkeypatch.setattr(Cwru, "read", None)
    second = catalog_for(*task)
    assert isinstance(second.samples, np.memmap) and second.samples.dtype == np.float32
    np.testing.assert_array_equal(first.samples, second.samples)


def test_an_edit_that_keeps_size_and_date_is_noticed(task, tmp_path, monkeypatch):
    monkeypatch.setattr("spallbench.datasets.cache._QUICK_TO_HASH", 0)
    before, file = catalog_for(*task), tmp_path / "cwru" / "105.mat"
    stat = file.stat()
    write_cwru(file, 105, np.sin(np.arange(24_000)))
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    after = catalog_for(*task)
    assert file.stat().st_size == stat.st_size
    assert after.fingerprint != before.fingerprint
    np.testing.assert_allclose(
        samples_of(after, "105")[0, 99:199], np.sin(range(99, 199)), atol=1e-3
    )


def test_settings_are_part_of_the_key(task):
    both = catalog_for(*task, "data.channels=[FE,DE]").samples
    np.testing.assert_array_equal(both[1], catalog_for(*task).samples[0])
    np.testing.assert_array_equal(both[0], catalog_for(*task, "data.channels=FE").samples[0])
    assert catalog_for(*task, "data.resample_to=6000").samples.shape == (1, 24_000)


@pytest.mark.parametrize("name", ["*.f32", "*.json"])
def test_a_damaged_cache_is_rebuilt(task, tmp_path, name):
    expected = np.array(catalog_for(*task).samples)
    for file in (tmp_path / "cache").rglob(name):
        file.write_bytes(file.read_bytes()[:20])
    np.testing.assert_array_equal(catalog_for(*task).samples, expected)


def test_parallel_first_loads_agree(task):
    program = "import sys, support; print(support.catalog_for(*sys.argv[1:]).samples.sum())"
    command = [sys.executable, "-c", program, "data.simulation.seconds=1"]
    tests = Path(__file__).parent.parent
    jobs = [subprocess.Popen(command, cwd=tests, stdout=subprocess.PIPE) for _ in range(3)]
    sums = {np.float32(job.communicate()[0]) for job in jobs}
    assert sums == {catalog_for("data.simulation.seconds=1").samples.sum()}


def test_the_default_root_lies_under_the_data_folder(task, tmp_path, monkeypatch):
    monkeypatch.setenv("SPALLBENCH_DATA", str(tmp_path))
    assert catalog_for(*CWRU_PAIR).fingerprint == catalog_for(*task).fingerprint


def test_a_partial_copy_lists_what_it_lacks(task):
    assert catalog_for(*task).missing == ["106", "107", "108", "119", "120", "121"]
    assert catalog_for(*task, "data.select.load=0").missing == []


@pytest.mark.parametrize("data", ["cwru", "phm", "xjtu", "ims", "jnu", "mfpt"])
def test_missing_files_are_never_replaced_by_simulation(data, tmp_path):
    with pytest.raises(InputError) as refusal:
        catalog_for(f"data={data}", f"data.root={tmp_path}/absent")
    for part in ("https://", str(tmp_path / "absent"), "data.root", "data.simulated=true"):
        assert part in str(refusal.value)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.classes=null", "No recording of the class healthy"),
        ("data.classes=[inner_0.007]", "fewer than two classes"),
        ("data.classes=[inner_0.007,bal_0.007]", "Did you mean ball_0.007"),
        ("data.channels=de", "Did you mean DE"),
        ("data.select.load=4", "load=4 matches nothing"),
        ("+data.select.laod=1", "Did you mean load"),
        ("data.resample_to=24000", "give them away"),
    ],
)
def test_a_task_that_the_data_cannot_meet_is_refused(task, override, message):
    with pytest.raises(InputError, match=message):
        catalog_for(*task, override)
