"""`spallbench rerun`."""

import argparse
from dataclasses import replace

from spallbench.cli.choosing import add_run_arguments, run_and_overrides, settings_of
from spallbench.cli.failures import reporting_failures
from spallbench.cli.job import show_job


def main() -> None:
    """Runs a finished job again, with its stored settings and any overrides."""
    parser = argparse.ArgumentParser(
        prog="spallbench rerun",
        description="Run a finished job again with its stored settings, on today's data and code.",
    )
    add_run_arguments(parser)
    parser.add_argument("--output-dir", metavar="DIR", help="default: the one that holds RUN")
    options = parser.parse_intermixed_args()
    with reporting_failures():
        run, overrides = run_and_overrides(options)
        beside = (
            run.folder.parent.parent if run.folder.parent.name == "runs" else "multirun_outputs"
        )
        moved = replace(run, config=run.config | {"output_dir": str(options.output_dir or beside)})
        show_job(settings_of(moved, overrides, options))
