"""Loading speed beside np.loadtxt, and the memory of a job on a large folder (Linux only).

Writes a folder in the PHM layout, 5 GB by default, and deletes it afterwards. The real IMS files,
many and small, are timed too if they are in the data folder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from spallbench.composing import compose_settings
from spallbench.datasets.loading import load_catalog
from spallbench.datasets.locations import data_home
from spallbench.datasets.selection import select
from spallbench.runs.building import build

STATES = [
    *(f"M0_G0_LA{code}_RA0" for code in ("0", "1", "2", "3", "4", "1+LA2+LA3+LA4")),
    *(f"M0_G{code}_LA0_RA0" for code in range(5, 9)),
]
COLUMNS = {"gearbox": range(11, 17), "leftaxlebox": range(17, 21)}


def write_phm(root: Path, samples: int, rows: int = 640_000) -> None:
    chance = np.random.default_rng(0)
    for (tone, state), sample in product(enumerate(STATES, start=1), range(1, samples + 1)):
        folder = root / state / f"Sample_{sample}"
        folder.mkdir(parents=True)
        wave = np.sin(0.2 * tone * np.arange(rows))
        for place, numbers in COLUMNS.items():
            table = pl.DataFrame({f"CH{n}": wave + chance.standard_normal(rows) for n in numbers})
            table.write_csv(folder / f"data_{place}_{state}_20Hz_0kN.csv", float_precision=6)


def compare(overrides: Sequence[str], **loadtxt_options: object) -> None:
    """np.loadtxt only parses; a load also hashes, checks, filters and writes the cache."""
    data = compose_settings(overrides).data
    reader = build("data", data)
    selection = select(reader, data)
    files = {r.path(c) for r in selection.recordings for c in selection.source.channels}
    contenders = {
        "np.loadtxt": lambda: [len(np.loadtxt(file, **loadtxt_options)) for file in files],
        "np.loadtxt, one column": lambda: [
            len(np.loadtxt(file, usecols=0, **loadtxt_options)) for file in files
        ],
        "first load": lambda: load_catalog(reader, data),
        "second load": lambda: load_catalog(reader, data),
    }
    size = sum(len(file.read_bytes()) for file in files)  # so that all find them in memory
    print(f"{data.name}: {len(files)} files, {size / 1e6:,.0f} MB")
    seconds = {}
    for name, run in contenders.items():
        started = time.perf_counter()
        run()
        seconds[name] = time.perf_counter() - started
        print(f"  {name:24}{seconds[name]:7.2f} s {seconds['np.loadtxt'] / seconds[name]:7.2f}x")


def peak_memory(overrides: Sequence[str]) -> None:
    """Of a whole job with an empty cache. Anonymous memory leaves out mapped files."""
    program = "from spallbench.cli.train import main; main()"
    command = [sys.executable, "-c", program, *overrides, "trainer.max_epochs=2"]
    peaks = {"RssAnon": 0, "VmRSS": 0}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as job:
        while job.poll() is None:
            for line in Path(f"/proc/{job.pid}/status").read_text().splitlines():
                if (key := line.partition(":")[0]) in peaks:
                    peaks[key] = max(peaks[key], 1024 * int(line.split()[1]))
            time.sleep(0.02)
    if job.returncode:
        sys.exit("The job failed.")
    own, total = (peak / 1e9 for peak in peaks.values())
    print(f"  peak memory of a job: {own:.2f} GB, or {total:.2f} GB with mapped files")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=9, help="recordings of each class")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        os.environ["SPALLBENCH_CACHE"] = f"{work}/cache"
        if (data_home() / "ims").is_dir():
            compare(["data=ims"])
        write_phm(Path(work, "phm"), options.samples)
        task = ["data=phm", f"data.root='{work}/phm'"]
        compare(task, delimiter=",", skiprows=1)
        os.environ["SPALLBENCH_CACHE"] = f"{work}/empty"
        peak_memory([*task, f"output_dir='{work}/out'", "logger.mode=offline"])


if __name__ == "__main__":
    main()
