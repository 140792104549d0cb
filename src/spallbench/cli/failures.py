"""How the commands that need no Hydra end on an error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from spallbench.errors import InputError

EXPECTED = (InputError, OSError, MemoryError)


def describe(error: BaseException) -> str:
    """An expected error as a message, with a remedy for one of memory or of the system."""
    if isinstance(error, MemoryError):
        return "The memory ran out. Use a shorter recording, or close other programs."
    remedy = ". Check the path, its permissions and the free disk space."
    return f"{error}{remedy}" if isinstance(error, OSError) else str(error)


@contextmanager
def reporting_failures() -> Iterator[None]:
    """Ends the command without a traceback on an expected error, Ctrl-C or a closed pipe."""
    try:
        yield
    except BrokenPipeError:  # the reader has seen enough, as with `| head`
        sys.stdout = None
    except EXPECTED as error:
        sys.exit(f"Error: {describe(error)}")
    except KeyboardInterrupt:
        sys.exit(130)
