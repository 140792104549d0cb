import os

import numpy as np
import pytest

from layouts import write_noise
from support import catalog_for, command

LENGTH = 100_000
ONE = 4 * LENGTH  # bytes of one recording


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPALLBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def size(cache):
    return sum(file.stat().st_size for file in cache.glob("*.*"))


def rig(root):
    return write_noise(root, *(f"{c}/{n}.npy" for c in "ab" for n in range(5)), length=LENGTH)


@pytest.mark.parametrize("pattern", ["*.f32", "*.json"])
def test_damage_that_keeps_size_and_date_is_found(cache, tmp_path, pattern):
    task = rig(tmp_path / "rig")
    before = catalog_for(*task)
    expected = np.array(before.samples)
    for file in cache.glob(pattern):
        stat, content = file.stat(), file.read_bytes()
        changed = content.replace(b"12000.0", b"13000.0") if "json" in pattern else content[::-1]
        file.write_bytes(changed)
        os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    after = catalog_for(*task)
    np.testing.assert_array_equal(after.samples, expected)
    assert after.fingerprint == before.fingerprint


def test_it_grows_by_what_was_added(cache, tmp_path):
    task = rig(tmp_path / "rig")
    catalog_for(*task)
    before = size(cache)
    catalog_for(*task, "data.rpm=1500", "data.orders=6205")
    assert size(cache) == before
    write_noise(tmp_path / "rig", "a/new.npy", length=LENGTH)
    catalog_for(*task)
    assert size(cache) - before == pytest.approx(2 * ONE, rel=0.01)  # as read, and filtered


def test_it_keeps_to_its_limit_by_dropping_what_was_used_longest_ago(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("SPALLBENCH_CACHE_GB", str(25 * ONE / 1e9))
    first = rig(tmp_path / "rig")
    expected = np.array(catalog_for(*first).samples)
    names = [f"{c}/{n}.npy" for c in "cd" for n in range(5)]
    second = write_noise(tmp_path / "other", *names, length=LENGTH)
    catalog_for(*second)
    assert 20 * ONE < size(cache) <= 25 * ONE
    with monkeypatch.context() as patch:
        patch.setattr("spallbench.datasets.readers.folder.Folder.read", None)
        catalog_for(*second)
    np.testing.assert_array_equal(catalog_for(*first).samples, expected)


def test_the_command_shows_it_and_clears_only_its_own_files(cache, tmp_path):
    catalog_for(*rig(tmp_path / "rig"))
    assert f"{cache} holds 8.0 MB; the limit is 20.0 GB" in command("cache").stdout
    (cache / "notes.json").write_text("{}")
    assert "Cleared 8.0 MB" in command("cache", "clear").stdout
    assert [file.name for file in cache.iterdir() if file.is_file()] == ["notes.json"]
