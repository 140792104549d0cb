"""`spallbench explain`."""

import argparse
from pathlib import Path

from spallbench.cli.choosing import add_run_arguments, run_and_overrides
from spallbench.cli.failures import reporting_failures
from spallbench.cli.messages import show_notes
from spallbench.errors import InputError, reworded

_FLAGS = {
    "fold=": "--fold ",
    "per_class": "--per-class",
    "layer=": "--layer ",
    "config_dir=": "--config-dir",
}


def main() -> None:
    """Saves an explanation of a run's network on its test windows."""
    parser = argparse.ArgumentParser(
        prog="spallbench explain",
        description="Draw which times and frequencies of its test windows a run's network goes by.",
    )
    add_run_arguments(parser)
    add = parser.add_argument
    add("--method", choices=("integrated_gradients", "grad_cam"), default="integrated_gradients")
    add("--per-class", type=int, default=8, metavar="N", help="test windows of each; default: 8")
    add("--fold", type=int, help="for a run with folds, counted from 0")
    add("--layer", help="for grad_cam; default: the last convolutional map")
    add("-o", "--output", type=Path, metavar="FILE", help="PNG, PDF, SVG or NPZ; default: in RUN")
    add("--force", action="store_true", help="replace the output file")
    options = parser.parse_intermixed_args()
    show_notes()
    with reporting_failures(), reworded(_FLAGS):
        run, overrides = run_and_overrides(options)
        if options.output and options.output.exists() and not options.force:
            raise InputError(
                f"{options.output} exists. Choose another, or replace it with --force."
            )
        from spallbench.api.inspecting import explain

        chosen = {key: getattr(options, key) for key in ("method", "per_class", "fold", "layer")}
        explanation = explain(run, overrides=overrides, config_dir=options.config_dir, **chosen)
        fold = "" if options.fold is None else f"_fold{options.fold}"
        path = options.output or run.folder / "explanations" / f"{options.method}{fold}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        explanation.save(path)
        print(f"Explanation: {path}")
