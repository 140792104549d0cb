"""`spallbench data check`."""

import logging
from argparse import Namespace
from pathlib import Path

from spallbench.building import build
from spallbench.composing import compose_settings
from spallbench.datasets.inspection import inspect
from spallbench.datasets.selection import select
from spallbench.errors import InputError
from spallbench.figures import FIGURE_SUFFIXES
from spallbench.report.data_check import print_inspection, print_runs
from spallbench.runs.preparation import prepare
from spallbench.storage import safe_name


def run(options: Namespace) -> int:
    """Prints what is wrong with the data, and draws them. Returns 1 if any are unusable."""
    if options.plot and options.plot.suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(f"--plot takes a file that ends in {', '.join(FIGURE_SUFFIXES)}.")
    if options.plot and options.plot.exists():
        raise InputError(f"{options.plot} exists. Choose another --plot, or delete that file.")
    as_run = any(word.startswith("split.healthy_until=") for word in options.task)
    settings = compose_settings(["model=rms", *options.task] if as_run else options.task)
    data = settings.data
    selection = select(build("data", data), data, snapshots=as_run)
    logging.getLogger("spallbench.datasets.assembly").setLevel(logging.ERROR)  # the report says it
    found = inspect(selection, as_run)
    print_inspection(found)
    if found.loaded:
        from spallbench.report.signal_figure import save_signal_figure

        words = [data.name, Path(data.root or "").name, "simulated" if data.simulated else ""]
        name = safe_name("-".join(dict.fromkeys(filter(None, words))))
        path = options.plot or Path(settings.output_dir, "checks", f"{name}.png").expanduser()
        save_signal_figure(found, path)
        print(f"\nFigure: {path}")
    if as_run and not found.unreadable:
        print_runs([fold.spans for fold in prepare(settings).folds])
    return int(bool(found.unreadable) or not found.loaded)
