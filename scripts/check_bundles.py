"""Trains each model briefly on the simulator, exports it, and compares the bundle with its run."""

import argparse
import sys
from importlib.resources import files
from tempfile import TemporaryDirectory

from spallbench.composing import compose_settings
from spallbench.deploy.exporting.export import export
from spallbench.errors import InputError
from spallbench.runs.job import run_job
from spallbench.store.finished import open_fold

MODELS = sorted(
    entry.name.removesuffix(".yaml")
    for entry in (files("spallbench.conf") / "model").iterdir()
    if entry.is_file()
)
BRIEF = ["trainer.max_epochs=1", "data.windows_per_class=32", "trainer.precision=32-true"]
QUIET = ["logger=none", "trainer.enable_progress_bar=false"]
LIFE = ["data=synthetic_life", "data.snapshots=100", "data.simulation.seconds=0.25"]
LIFE += ["data.onset=0.8", "split.healthy_until=0.6"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    differing = 0
    with TemporaryDirectory() as folder:
        for model in parser.parse_args().models:
            family = compose_settings([f"model={model}"]).model.family
            task = {"detector": LIFE, "autoencoder": ["model.pretrain_epochs=1"]}.get(family, [])
            overrides = [f"model={model}", f"output_dir={folder}", *BRIEF, *QUIET, *task]
            try:
                _, bundle = export(open_fold(run_job(compose_settings(overrides)), 0, "")).figures
            except InputError as error:
                print(f"{model:30} {error}", flush=True)
                differing += model != "minirocket"  # aeon's has no portable form
                continue
            differing += bundle.agreement < 1
            print(f"{model:30} {bundle.agreement:.1%} of predictions as the run", flush=True)
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
