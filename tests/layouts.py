"""Small data sets, written in the layouts of the real ones."""

import numpy as np
import polars as pl
from scipy.io import savemat

CWRU_PAIR = ["data=cwru", "data.classes=[inner_0.007,ball_0.007]"]


def write_cwru(path, number, samples=None):
    """One file as CWRU writes them; returns its drive-end samples."""
    rng = np.random.default_rng(number)
    samples = rng.standard_normal(24_000) if samples is None else np.asarray(samples)
    path.parent.mkdir(parents=True, exist_ok=True)
    fan_end = rng.standard_normal((len(samples), 1))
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
    rng = np.random.default_rng(seed)
    wave = 0.5 * np.sin(tone * np.arange(rows))
    for group, (first, last) in PHM_COLUMNS[release].items():
        table = {
            f"CH{n}": n + wave + 0.1 * rng.standard_normal(rows) for n in range(first, last + 1)
        }
        suffix = f"_{folder.parent.name}_{condition}" if release == "bjtu" else ""
        pl.DataFrame(table).write_csv(folder / f"data_{group}{suffix}.csv", float_precision=5)


def write_phm(root, release, states=PHM_STATES):
    """One recording for each state, told apart by a tone."""
    for n, state in enumerate(states):
        write_phm_sample(root / state / "Sample_1", release, seed=n, tone=0.2 * (n + 1))
    return ["data=phm", f"data.root={root}"]


def write_xjtu(root, runs, numbers=range(1, 13)):
    """The horizontal mean of a file is its number, and the vertical one the negative of it."""
    conditions = {"1": "35Hz12kN", "2": "37.5Hz11kN", "3": "40Hz10kN"}
    rng = np.random.default_rng(0)
    for run in runs:
        folder = root / conditions[run[0]] / f"Bearing{run}"
        folder.mkdir(parents=True)
        for number in numbers:
            samples = 0.1 * rng.standard_normal((300, 2)) + [number, -number]
            header = "Horizontal_vibration_signals,Vertical_vibration_signals"
            np.savetxt(folder / f"{number}.csv", samples, "%.6f", ",", "\r\n", header, comments="")
    return ["data=xjtu", f"data.root={root}"]


def write_jnu(root, suffix="_2"):
    root.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for name in ("n{}_3", "ib{}", "ob{}", "tb{}"):
        for rpm in (600, 800, 1000):
            np.savetxt(root / f"{name.format(rpm)}{suffix}.csv", rng.standard_normal(500), "%.4f")
    return ["data=jnu", f"data.root={root}"]


IMS_SNAPSHOTS = {
    "1st_test": ["2003.10.22.12.06.24"],
    # Numbers 1, 500, 501, 532, 533, 982 and 983.
    "2nd_test": [
        "2004.02.12.10.32.39",
        "2004.02.15.21.42.39",
        "2004.02.15.21.52.39",
        "2004.02.16.03.02.39",
        "2004.02.16.03.12.39",
        "2004.02.19.06.02.39",
        "2004.02.19.06.12.39",
    ],
    "3rd_test/4th_test/txt": ["2004.04.18.02.42.55"],
}


def write_ims(root):
    """The mean of a column is its number."""
    rng = np.random.default_rng(0)
    for folder, names in IMS_SNAPSHOTS.items():
        (root / folder).mkdir(parents=True)
        width = 8 if folder == "1st_test" else 4
        for n, name in enumerate(names):
            samples = 0.1 * rng.standard_normal((300, width)) + np.arange(1, width + 1)
            np.savetxt(root / folder / name, samples, "%.3f", "\t", "\r\n" if n % 2 else "\n")
    return ["data=ims", f"data.root={root}"]


def write_mfpt(root, healthy=True):
    files = {
        "1 - Three Baseline Conditions/baseline_1": (97_656, "270"),
        "3 - Seven More Outer Race Fault Conditions/OuterRaceFault_vload_1": (48_828, "25"),
        "4 - Seven Inner Race Fault Conditions/InnerRaceFault_vload_2": (48_828, ""),
        "6 - Real World Examples/PlanetBearing": (6104, ""),
    }
    for seed, (name, (fs, load)) in list(enumerate(files.items()))[not healthy :]:
        (root / name).parent.mkdir(parents=True)
        samples = np.random.default_rng(seed).standard_normal((fs, 1))
        savemat(
            root / f"{name}.mat", {"bearing": {"gs": samples, "sr": fs, "rate": 25, "load": load}}
        )
    return ["data=mfpt", f"data.root={root}"]


def write_noise(root, *names, length=12_000):
    """NPY files of unlike noise, for `data=folder`."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(root / name, np.random.default_rng(list(name.encode())).standard_normal(length))
    return ["data=folder", f"data.root={root}", "data.fs=12000"]
