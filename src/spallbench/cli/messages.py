"""What the commands write to standard error."""

import logging
import sys
from collections.abc import Sequence

from hydra.errors import HydraException

from spallbench.cli.failures import describe
from spallbench.errors import InputError
from spallbench.overrides import explain_config
from spallbench.runs.memory import own_the_process

_OF_DATA = ("spallbench.datasets", "spallbench.splits")  # each job would repeat their notes


class _CurrentStderr(logging.Handler):
    """A progress bar replaces `sys.stderr` while it runs, so the stream is looked up each time."""

    def __init__(self) -> None:
        super().__init__()
        self._said_of_data: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._said_of_data:
            print(f"  {note}", file=sys.stderr)
        if record.name.startswith(_OF_DATA):
            self._said_of_data.add(note)


def show_notes() -> None:
    """Sets the process up for a command: its notes go to standard error."""
    own_the_process()
    logger = logging.getLogger("spallbench")
    if not any(isinstance(handler, _CurrentStderr) for handler in logger.handlers):
        logger.handlers, logger.propagate = [_CurrentStderr()], False
    logger.setLevel(logging.INFO)


def print_error(message: object) -> None:
    """Prints the message to standard error, after `Error:`."""
    print(f"Error: {message}", file=sys.stderr)


def explain(error: Exception, overrides: Sequence[str]) -> str:
    """An error as one message that names its cause and remedy."""
    if isinstance(error, OSError) and not isinstance(error, HydraException):
        return describe(error)
    return str(error) if isinstance(error, InputError) else explain_config(error, overrides)
