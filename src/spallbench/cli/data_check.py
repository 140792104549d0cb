"""`spallbench data check`."""

import logging
import re
from argparse import Namespace
from pathlib import Path

from spallbench.composing import compose_settings
from spallbench.datasets.inspection import inspect
from spallbench.datasets.selection import select
from spallbench.errors import InputError
from spallbench.report.data_check import print_inspection
from spallbench.runs.building import build

_FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


def run(options: Namespace) -> int:
    if options.plot and options.plot.suffix.lower() not in _FIGURE_SUFFIXES:
        raise InputError(f"--plot takes a file that ends in {', '.join(_FIGURE_SUFFIXES)}.")
    settings = compose_settings(options.task)
    data = settings.data
    as_run = getattr(settings.split, "healthy_until", None) is not None
    selection = select(build("data", data), data, snapshots=as_run)
    logging.getLogger("spallbench.datasets.assembly").setLevel(logging.ERROR)  # the report says it
    found = inspect(selection)
    print_inspection(found)
    if found.loaded:
        from spallbench.report.signal_figure import save_signal_figure

        words = [data.name, Path(data.root or "").name, "simulated" * data.simulated]
        name = re.sub(r"[^\w-]", "_", "-".join(dict.fromkeys(filter(None, words))))
        path = options.plot or Path(settings.output_dir, "checks", f"{name}.png").expanduser()
        save_signal_figure(found, path)
        print(f"\nFigure: {path}")
    return int(bool(found.unreadable) or not found.loaded)
