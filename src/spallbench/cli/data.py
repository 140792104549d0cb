"""`spallbench data list | fetch | check`."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from spallbench.cli.messages import explain, print_error, show_notes
from spallbench.errors import InputError
from spallbench.overrides import CONFIG_ERRORS, quoted


def main() -> None:
    """Runs the action that the command line names, and exits with its status."""
    options = _parser().parse_intermixed_args()
    # `cwru` is short for `data=cwru`.
    options.task = [quoted(word) if "=" in word else f"data={word}" for word in options.task]
    show_notes()
    try:
        if options.action != "list" and not any(word.startswith("data=") for word in options.task):
            raise InputError(f"Name a data set, as in: spallbench data {options.action} cwru")
        sys.exit(import_module(f"spallbench.cli.data_{options.action}").run(options))
    except BrokenPipeError:  # the reader has seen enough, as with `| head`
        sys.stdout = None
    except (InputError, OSError, *CONFIG_ERRORS) as error:
        print_error(explain(error, options.task))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="spallbench data",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        description="""\
list    the data sets: what is on this disk, their size, terms and citation
fetch   download the files that a task needs
check   show what was understood, find faulty signals, and plot each class

  spallbench data fetch cwru
  spallbench data check data=folder data.root=my_rig data.fs=25600""",
    )
    parser.add_argument("action", choices=["list", "fetch", "check"])
    parser.add_argument("task", nargs="*", help="a data set, and data.* settings as for train")
    parser.add_argument("-y", "--yes", action="store_true", help="fetch: do not ask first")
    parser.add_argument("--mirror", metavar="URL", help="fetch: another server with the same files")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="check: where the figure goes")
    return parser
