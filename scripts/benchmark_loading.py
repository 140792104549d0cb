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
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from spallbench.building import build
from spallbench.composing import compose_settings
from spallbench.datasets.loading import load, load_catalog
from spallbench.datasets.locations import data_home
from spallbench.datasets.selection import select

STATES = [
    *(f"M0_G0_LA{code}_RA0" for code in ("0", "1", "2", "3", "4", "1+LA2+LA3+LA4")),
    *(f"M0_G{code}_LA0_RA0" for code in range(5, 9)),
]
COLUMNS = {"gearbox": range(11, 17), "leftaxlebox": range(17, 21)}


def write_phm(root: Path, samples: int, rows: int = 640_000) -> None:
    rng = np.random.default_rng(0)
    for (tone, state), sample in product(enumerate(STATES, start=1), range(1, samples + 1)):
        folder = root / state / f"Sample_{sample}"
        folder.mkdir(parents=True)
        wave = np.sin(0.2 * tone * np.arange(rows))
        for place, numbers in COLUMNS.items():
            table = pl.DataFrame({f"CH{n}": wave + rng.standard_normal(rows) for n in numbers})
            table.write_csv(folder / f"data_{place}_{state}_20Hz_0kN.csv", float_precision=6)


def compare(overrides: Sequence[str], rounds: int, **loadtxt_options: object) -> None:
    """np.loadtxt only parses. Reading also hashes, checks and caches; a load then filters."""
    data = compose_settings(overrides).data
    reader = build("data", data)
    selection = select(reader, data)
    files = {r.path(c) for r in selection.recordings for c in selection.source.channels}
    size = sum(len(file.read_bytes()) for file in files)  # so that all find them in memory

    def timed(work: Callable[[], object]) -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    def loadtxt(**options: object) -> list[int]:
        return [len(np.loadtxt(file, **loadtxt_options, **options)) for file in files]

    def one_round() -> dict[str, float]:
        seconds = {"np.loadtxt": timed(loadtxt)}
        seconds["np.loadtxt, one column"] = timed(lambda: loadtxt(usecols=0))
        with empty_cache():
            seconds["first load, reading alone"] = timed(lambda: load(select(reader, data)))
        with empty_cache():
            seconds["first load"] = timed(lambda: load_catalog(reader, data))
            seconds["second load"] = timed(lambda: load_catalog(reader, data))
        return seconds

    results = [one_round() for _ in range(rounds)]
    print(f"{data.name}: {len(files)} files, {size / 1e6:,.0f} MB; medians of {rounds} rounds")
    for name in results[0]:
        ratio = median(seconds["np.loadtxt"] / seconds[name] for seconds in results)
        print(f"  {name:26}{median(seconds[name] for seconds in results):7.2f} s {ratio:7.2f}x")


@contextmanager
def empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPALLBENCH_CACHE"] = folder
        yield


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
    with tempfile.TemporaryDirectory() as work, empty_cache():
        if (data_home() / "ims").is_dir():
            compare(["data=ims"], rounds=7)
        write_phm(Path(work, "phm"), options.samples)
        task = ["data=phm", f"data.root='{work}/phm'"]
        compare(task, rounds=3, delimiter=",", skiprows=1)
        with empty_cache():
            peak_memory([*task, f"output_dir='{work}/out'", "logger.mode=offline"])


if __name__ == "__main__":
    main()
