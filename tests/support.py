"""Helpers that the tests share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
from hydra import compose, initialize_config_module
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf
from scipy.io import savemat

from spallbench.datasets.catalog import SIGNAL_SCHEMA, Catalog
from spallbench.datasets.loading import load_catalog
from spallbench.runs.building import build
from spallbench.settings import parse_settings

REPOSITORY = Path(__file__).parent.parent
TINY = [
    "model=wdcnn",
    "trainer.max_epochs=2",
    "data.windows_per_class=32",
    "trainer.enable_progress_bar=false",
    "logger=none",
]


def settings_for(*overrides):
    """Later overrides of a key replace earlier ones."""
    last = {str(override).partition("=")[0]: str(override) for override in overrides}
    with initialize_config_module("spallbench.conf", version_base="1.3"):
        config = compose("config", list(last.values()), return_hydra_config=True)
    HydraConfig.instance().set_config(config)
    job = OmegaConf.masked_copy(config, [key for key in config if key != "hydra"])
    return parse_settings(OmegaConf.to_container(job, resolve=True))


def catalog_for(*overrides):
    data = settings_for(*overrides).data
    return load_catalog(build("data.reader", data.reader), data)


def samples_of(catalog, recording):
    row = catalog.recordings.filter(recording=recording).row(0, named=True)
    return np.array(catalog.samples[:, row["offset"] : row["offset"] + row["length"]])


def counting_catalog(lengths, fs=12_000.0, digests=None):
    """Two alternating classes. Each sample's value is its own position in the catalog."""
    offsets = np.cumsum([0, *lengths])
    rows = [
        {
            "recording": f"r{n}",
            "bearing": f"b{n % 2}",
            "condition": f"c{n // 2}",
            "label": "ab"[n % 2],
            "fs": fs,
            "length": length,
            "offset": int(offsets[n]),
            "digest": digests[n] if digests else f"d{n}",
        }
        for n, length in enumerate(lengths)
    ]
    samples = np.arange(offsets[-1], dtype=np.float32)[None]
    return Catalog(pl.DataFrame(rows, schema=SIGNAL_SCHEMA), samples, ["a", "b"], [])


CWRU_PAIR = ["data=cwru", "data.classes=[inner_0.007,ball_0.007]"]


def write_cwru(path, number, samples=None):
    """One file as CWRU writes them; returns its drive-end samples."""
    chance = np.random.default_rng(number)
    samples = chance.standard_normal(24_000) if samples is None else np.asarray(samples)
    path.parent.mkdir(parents=True, exist_ok=True)
    fan_end = chance.standard_normal((len(samples), 1))
    savemat(path, {f"X{number:03}_DE_time": samples[:, None], f"X{number:03}_FE_time": fan_end})
    return samples


def write_cwru_pair(root):
    """The smallest copy that `CWRU_PAIR` runs on."""
    for number in (105, 118):
        write_cwru(root / f"{number}.mat", number)
    return [*CWRU_PAIR, f"data.root={root}"]


PHM_STATES = [
    "M0_G0_LA0_RA0",
    "M0_G0_LA1_RA0",
    "M0_G0_LA1+LA2+LA3+LA4_RA0",
    *(f"M0_G0_LA{n}_RA0" for n in (2, 3, 4)),
    *(f"M0_G{n}_LA0_RA0" for n in (5, 6, 7, 8)),
]
PHM_COLUMNS = {
    "bjtu": {
        "motor": (1, 10),
        "gearbox": (11, 16),
        "leftaxlebox": (17, 20),
        "rightaxlebox": (21, 24),
    },
    "challenge": {
        "motor": (1, 9),
        "gearbox": (10, 15),
        "leftaxlebox": (16, 18),
        "rightaxlebox": (19, 21),
    },
}


def write_phm_sample(folder, release, seed, rows=6000, condition="20Hz_0kN", tone=0.0):
    """The four files of one recording. Column CH<n> has the mean n."""
    folder.mkdir(parents=True)
    chance = np.random.default_rng(seed)
    wave = 0.5 * np.sin(tone * np.arange(rows))
    for group, (first, last) in PHM_COLUMNS[release].items():
        table = {
            f"CH{n}": n + wave + 0.1 * chance.standard_normal(rows) for n in range(first, last + 1)
        }
        suffix = f"_{folder.parent.name}_{condition}" if release == "bjtu" else ""
        pl.DataFrame(table).write_csv(folder / f"data_{group}{suffix}.csv", float_precision=5)


def write_phm(root, release, states=PHM_STATES):
    """One recording for each state, told apart by a tone."""
    for n, state in enumerate(states):
        write_phm_sample(root / state / "Sample_1", release, seed=n, tone=0.2 * (n + 1))
    return ["data=phm", f"data.root={root}"]


def train_py(*arguments, cwd):
    """Run the command as a user would, with no terminal to answer a prompt."""
    return subprocess.run(
        [sys.executable, REPOSITORY / "train.py", *map(str, arguments)],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
