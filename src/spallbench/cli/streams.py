"""Standard output in whatever encoding the system gives it."""

import sys
from io import TextIOWrapper


def escape_what_cannot_be_encoded() -> None:
    """Makes standard output escape the characters that its encoding lacks.

    Windows redirects output in a code page, such as cp1252, that lacks most letters.
    """
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error does
