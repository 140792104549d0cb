"""Each speed target of docs/performance.md, measured side by side through the users' commands.

The contenders take turns, so a busy machine slows them alike. Figures are medians over the rounds.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple

from spallbench.store.folder import StoredRun, read_run

REPOSITORY = Path(__file__).resolve().parent.parent
PEERS = REPOSITORY / "scripts" / "peers"
TRAIN = [sys.executable, REPOSITORY / "train.py"]
CLASSIFICATION = ["data=cwru", "data.simulated=true"]
DETECTION = ["data=synthetic_life"]
# spallbench keeps freed memory for the next step, so the peers may too.
PEER_ENVIRONMENT = {
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_ARENA_MAX": "1",
}
LARGE_NETWORKS = "cnn_lstm,resnet1d,alexnet,ghostnet,mobilenet_v2"
AUTOENCODERS = (
    "ae,dae,sae,sdae,ssdae,contractive_ae,vae,dvae,wae,conv_ae,conv_dae,multiscale_conv_ae"
)
DETECTORS = "anomaly_transformer,ae_detector,conv_ae_detector,lstm_ae_detector"


class Row(NamedTuple):
    work: str
    values: Sequence[float]  # of each round
    unit: str  # x for a ratio, which is to reach the target; s for a time, which is to stay below
    target: float | None  # None for a figure that is only reported
    detail: str = ""

    def __str__(self) -> str:
        value = median(self.values)
        spread = f"({min(self.values):.2f} to {max(self.values):.2f})"
        verdict = ""
        if self.target is not None:
            met = value >= self.target if self.unit == "x" else value < self.target
            verdict = f"{'meets' if met else 'MISSES'} {self.target:g}{self.unit}"
        return f"{self.work:44}{value:6.2f}{self.unit} {spread:17}{verdict:13}{self.detail}"


class Timed(NamedTuple):
    started: float
    seconds: float
    output: str


def timed(*command: object, peer: bool = False, fails: bool = False) -> Timed:
    environment = os.environ | {"WANDB_MODE": "offline"} | (PEER_ENVIRONMENT if peer else {})
    started = time.time()
    done = subprocess.run([*map(str, command)], env=environment, capture_output=True, text=True)
    if bool(done.returncode) != fails or "Traceback" in done.stderr:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    return Timed(started, time.time() - started, done.stdout)


def fresh_output() -> str:
    return f"output_dir={tempfile.mkdtemp(dir='.')}"


def train(*words: str, output: str = "", device: str = "cpu") -> tuple[float, list[StoredRun]]:
    output = output or fresh_output()
    seconds = timed(*TRAIN, output, f"trainer.accelerator={device}", *words).seconds
    folders = sorted(Path(output.partition("=")[2], "runs").iterdir())
    return seconds, [read_run(folder) for folder in folders]


def fit_seconds(run: StoredRun) -> float:
    return run.result["timing"]["fit_seconds"]


def keras_python() -> Path:
    folder = REPOSITORY / ".venv" / "keras"
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not python.parent.exists():
        print(f"Installing Keras into {folder}.", file=sys.stderr)
        timed(sys.executable, "-m", "venv", folder)
    timed(python, "-m", "pip", "install", "-r", PEERS / "requirements.txt")
    return python


def keras(rounds: int) -> Iterator[Row]:
    """Our whole fit, against an epoch of Keras once it is compiled."""
    python = keras_python()
    for model in ("mfcnn_gru", "cnn1d"):
        yield from _against_keras(python, model, rounds)


def _against_keras(python: Path, model: str, rounds: int) -> Iterator[Row]:
    task = [*CLASSIFICATION, f"model={model}"]
    _, (sample,) = train(*task, "trainer.max_epochs=1")
    windows, has_bf16 = sample.result["windows"], sample.result["precision"] != "32-true"
    facts = {
        "model": model,
        "batch": sample.config["data"]["batch_size"],
        "classes": len(sample.result["classes"]),
        "parameters": sample.result["parameters"],
    }

    def theirs(setting: tuple[str, bool, bool], share: int = 1) -> float:
        options = dict(zip(("policy", "xla", "unroll"), setting, strict=True))
        sizes = {role: windows[role] // share for role in ("train", "val")}
        words = json.dumps(facts | options | sizes)
        return float(timed(python, PEERS / "keras_fit.py", words, peer=True).output.split()[-1])

    def ours(precision: str) -> float:
        short = ["trainer.max_epochs=3"] * (precision == "32-true")  # which counts against us
        _, (run,) = train(*task, *short, f"trainer.precision={precision}")
        return run.config["trainer"]["max_epochs"] * windows["train"] / fit_seconds(run)

    forms = [(False, False), (True, False), *[(False, True)] * (model == "mfcnn_gru")]
    policies = {"32-true": "float32"} | ({"bf16-mixed": "mixed_bfloat16"} if has_bf16 else {})
    best = {
        precision: max(((policy, *form) for form in forms), key=lambda s: theirs(s, share=4))
        for precision, policy in policies.items()
    }
    speeds = [{p: (ours(p), theirs(best[p])) for p in policies} for _ in range(rounds)]
    for precision, target in (("bf16-mixed", 2), ("32-true", 1))[not has_bf16 :]:
        # In bf16 the peer is the faster Keras of the two.
        rivals = policies if target == 2 else [precision]
        pairs = [(own[precision][0], max(own[p][1] for p in rivals)) for own in speeds]
        detail = "{:,.0f} and {:,.0f} windows/s".format(*map(median, zip(*pairs, strict=True)))
        detail += "; Keras as {}, XLA {}, unrolled {}".format(*best[precision])
        yield Row(f"{model}, {precision}, to Keras", [a / b for a, b in pairs], "x", target, detail)


def networks(rounds: int) -> Iterator[Row]:
    """Our whole fit, against the training steps alone in a bare loop."""
    sweeps = (
        [*CLASSIFICATION, f"model={LARGE_NETWORKS}", "trainer.max_epochs=2"],
        [*CLASSIFICATION, f"model=wdcnn,{AUTOENCODERS}"],
        [*DETECTION, f"model={DETECTORS}"],
    )
    for words in sweeps:
        yield from _against_a_bare_loop(words, "cpu", rounds)


def gpu(rounds: int) -> Iterator[Row]:
    """As `networks`, on CUDA, where every fit can have its default length."""
    for words in (
        [*CLASSIFICATION, "model=wdcnn,cnn1d,mfcnn_gru,cnn_lstm,resnet1d,sdae,conv_ae"],
        [*DETECTION, "model=anomaly_transformer,lstm_ae_detector"],
    ):
        yield from _against_a_bare_loop([*words, "logger=none"], "cuda", rounds)


def _against_a_bare_loop(words: list[str], device: str, rounds: int) -> Iterator[Row]:
    times: dict[str, list[tuple[float, float]]] = {}
    for _ in range(rounds):
        _, runs = train(*words, "-m", device=device)
        plain = timed(sys.executable, PEERS / "plain_loop.py", *(r.folder for r in runs), peer=True)
        for run, seconds in zip(runs, plain.output.split(), strict=True):
            times.setdefault(run.result["model"], []).append((fit_seconds(run), float(seconds)))
    for model, pairs in times.items():
        detail = "{:.1f} and {:.1f} s".format(*map(median, zip(*pairs, strict=True)))
        # In a small network's step, Lightning's own work counts for much.
        target = 1 if model in ("mfcnn_gru", "cnn1d", *LARGE_NETWORKS.split(",")) else None
        yield Row(f"{model}, to a bare loop", [b / a for a, b in pairs], "x", target, detail)


def start(rounds: int) -> Iterator[Row]:
    probe = ["model._target_=first_step.FirstStep", "--config-dir", PEERS]

    def lead() -> tuple[float, float]:
        ours = timed(*TRAIN, *CLASSIFICATION, fresh_output(), *probe, fails=True)
        theirs = timed(sys.executable, "-c", "import pytorch_lightning, time; print(time.time())")
        return float(ours.output) - ours.started, float(theirs.output) - theirs.started

    pairs = [lead() for _ in range(rounds + 3)][1:]  # the first warms the cache
    detail = "{:.2f} and {:.2f} s".format(*map(median, zip(*pairs, strict=True)))
    yield Row("First step, beyond importing Lightning", [a - b for a, b in pairs], "s", 1.5, detail)


def further_jobs(rounds: int) -> Iterator[Row]:
    """What eight more seeds add to a sweep and its report, besides fitting and predicting."""

    def besides(task: list[str], seeds: int) -> float:
        short = ["trainer.max_epochs=1", "data.windows_per_class=16"]
        seconds, runs = train(*task, *short, f"seed=range({seeds})", "-m")
        return seconds - sum(sum(run.result["timing"].values()) for run in runs)

    tasks = [(CLASSIFICATION, model) for model in ("mfcnn_gru", "cnn1d", "wdcnn", "dae", "smm")]
    for data, model in (*tasks, (DETECTION, "anomaly_transformer")):
        task = [*data, f"model={model}"]
        each = [(besides(task, 10) - besides(task, 2)) / 8 for _ in range(rounds)]
        yield Row(f"A further job of {model}", each, "s", 0.5)


def sweep(rounds: int) -> Iterator[Row]:
    """Once only, since 27 processes even out the machine's moods."""
    output, epochs = fresh_output(), 2
    grid = ["model=mfcnn_gru,cnn1d,wdcnn", "seed=0,1,2", "noise.snr_db=-4,0,4"]
    words = [*CLASSIFICATION, *grid, f"trainer.max_epochs={epochs}", "-m"]
    ours, runs = train(*words, output=output)
    theirs = 0.0
    for run in runs:
        config, result = run.config, run.result
        cell = {
            "model": result["model"],
            "window": config["model"]["window"],
            "classes": len(result["classes"]),
            "batch": config["data"]["batch_size"],
            "epochs": epochs,
            "bf16": result["precision"] != "32-true",
            "counts": [result["windows"][role] for role in ("train", "val", "test")],
            "snr_db": config["noise"]["snr_db"],
        }
        theirs += timed(sys.executable, PEERS / "plain_job.py", json.dumps(cell), peer=True).seconds
    yield Row(
        "3 x 3 x 3 sweep, to a process for each",
        [theirs / ours],
        "x",
        4,
        f"{ours:.0f} and {theirs:.0f} s",
    )
    yield Row("That sweep again", [train(*words, output=output)[0] for _ in range(rounds)], "s", 5)


def commands(rounds: int) -> Iterator[Row]:
    program = Path(sys.executable).with_name("spallbench")
    quick = ["--help", "train --help", "data list"]
    mistakes = ["model=wdcn", "model.blokcs=2", "split.train_ratio=7", "-m seed=0,1 data.step=0"]
    mistakes += ["model.blocks=0"]
    for words, fails in (*product(quick, [False]), *((f"train {m}", True) for m in mistakes)):
        seconds = [timed(program, *words.split(), fails=fails).seconds for _ in range(rounds + 2)]
        yield Row(f"spallbench {words}", seconds, "s", 1)


PARTS: dict[str, Callable[[int], Iterator[Row]]] = {
    part.__name__: part for part in (commands, start, further_jobs, networks, keras, sweep, gpu)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    on_any_machine = [part for part in PARTS if part != "gpu"]
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=on_any_machine)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in options.only:
            for row in PARTS[part](options.rounds):
                print(row, flush=True)


if __name__ == "__main__":
    main()
