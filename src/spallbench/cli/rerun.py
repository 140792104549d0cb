"""`spallbench rerun`."""

import argparse
import sys
from pathlib import Path

from spallbench.cli.choosing import one_run
from spallbench.cli.failures import reporting_failures
from spallbench.cli.job import show_job
from spallbench.settings import parse_settings


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="spallbench rerun",
        description="Run a finished job again with its stored settings, on today's data and code.",
    )
    add = parser.add_argument
    add("run", type=Path, nargs="+", metavar="RUN", help="a run folder")
    add("--output-dir", type=Path, metavar="DIR", help="default: the one that holds RUN")
    add("--config-dir", type=Path, action="append", default=[], metavar="DIR", help="as for train")
    options = parser.parse_args()
    with reporting_failures():
        run = one_run(options.run)
        beside = run.folder.parent.parent if run.folder.parent.name == "runs" else None
        output_dir = options.output_dir or beside or run.config["output_dir"]
        sys.path += [str(folder.expanduser().resolve()) for folder in options.config_dir]
        show_job(parse_settings(run.config | {"output_dir": str(output_dir)}))
