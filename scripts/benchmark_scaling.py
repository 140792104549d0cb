"""Every model and command on a small folder of simulated recordings, and on one ten times as large.

Time that grows by more than ten shows work that is worse than linear.
"""

import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
from benchmark import REPOSITORY, timed
from scipy.io import wavfile

from spallbench.composing import compose_settings
from spallbench.runs.job import run_job

FS, RPM = 25_600, 1480
MACHINE = [f"data.rpm={RPM}", "data.orders=6206", "trainer.enable_progress_bar=false"]
PROGRAM = Path(sys.executable).with_name("spallbench")


def record(file: Path, seconds: float, impact_hz: float, rng: np.random.Generator) -> None:
    moments = np.arange(int(seconds * FS)) / FS
    ringing = np.sin(2 * np.pi * 4100 * moments) * np.exp(-900 * (moments % (1 / impact_hz)))
    file.parent.mkdir(parents=True, exist_ok=True)
    wavfile.write(file, FS, (2 * ringing + rng.normal(size=len(moments))).astype(np.float32))


def write_folders(scale: int) -> None:
    rng = np.random.default_rng(scale)
    for label, impact_hz in {"healthy": 1e-3, "inner": 133, "outer": 89, "ball": 121}.items():
        for number in range(scale):
            record(Path(f"classes{scale}", label, f"{number}.wav"), 12, impact_hz, rng)
    for number in range(100 * scale):
        record(Path(f"run{scale}", f"{number}.wav"), 0.5, 89 if number > 80 * scale else 1e-3, rng)


def task(model: str, scale: int) -> list[str]:
    family = compose_settings([f"model={model}"]).model.family
    data = [f"data.root=classes{scale}"]
    if family == "detector":
        data = [f"data.root=run{scale}", "split.healthy_until=0.65"]
    words = [f"model={model}", "data=folder", *data, *MACHINE, f"output_dir=out{scale}"]
    words += [f"data.windows_per_class={32 * scale}", "trainer.max_epochs=1"]
    return words + ["model.pretrain_epochs=1"] * (family == "autoencoder")


def time_model(model: str, scale: int) -> float:
    settings, started = compose_settings(task(model, scale)), time.perf_counter()
    run_job(settings)
    return time.perf_counter() - started


def commands(scale: int) -> dict[str, list[object]]:
    data, output = ["data=folder", f"data.root=classes{scale}"], Path(f"out{scale}")
    (run,) = output.glob("runs/*-cnn1d-*")
    return {
        "data check": ["data", "check", *data, "--plot", f"check{scale}.png"],
        "train": ["train", *task("wdcnn", scale), "seed=1"],
        "tune": ["tune", *task("wdcnn", scale), "--trials", 3],
        "report": ["report", output],
        "export": ["export", run, "-o", f"{scale}.spall"],
        "diagnose": ["diagnose", f"classes{scale}", "--rpm", RPM, "--bearing", 6206],
        "diagnose --model": ["diagnose", f"classes{scale}", "--model", f"{scale}.spall"],
    }


def show(name: str, small: float, large: float) -> None:
    print(f"{name:32}{small:7.2f} s{large:7.2f} s{large / small:6.1f}x", flush=True)


def main() -> None:
    models = sorted(p.stem for p in (REPOSITORY / "conf" / "model").glob("*.yaml"))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for scale in (1, 10):
            write_folders(scale)
            for model in ("knn", "rms"):  # for the imports, and the cache of recordings
                run_job(compose_settings([*task(model, scale), "seed=2"]))
        for model in models:
            show(model, time_model(model, 1), time_model(model, 10))
        for (name, small), large in zip(commands(1).items(), commands(10).values(), strict=True):
            show(
                f"spallbench {name}", timed(PROGRAM, *small).seconds, timed(PROGRAM, *large).seconds
            )


if __name__ == "__main__":
    main()
