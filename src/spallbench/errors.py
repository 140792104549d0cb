"""The error that users can mend, and phrases for its messages."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

NO_KINEMATICS = (
    "This model needs the shaft speed and the bearing's fault orders, and the data lack them. "
    'For your own folder, set data.rpm, and data.orders=6205 or "data.orders={bpfi:..,bpfo:..}".'
)


class InputError(Exception):
    """Bad settings or data. The message names the cause and the remedy; no traceback is shown."""


class ConstantSignal(InputError):
    """A recording's signal never changes.

    A run to failure sets such a snapshot aside; any other task stops.
    """


class NoSuchChannel(InputError):
    """A file lacks the channel that was asked for.

    A diagnosis then takes the file's only signal; any other task stops.
    """


class Declined(InputError):
    """The data cannot support the protocol. The job is recorded as skipped, with this reason."""


@contextmanager
def reworded(words: Mapping[str, str]) -> Iterator[None]:
    """Replaces these words in any `InputError` inside, so that it names its caller's arguments."""
    try:
        yield
    except InputError as error:
        if words:
            names = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
            pattern = rf"(?<![\w./-])(?:{names})(?:(?<=\W)|(?!\w))"
            error.args = (re.sub(pattern, lambda match: words[match[0]], str(error)),)
        raise


def unreadable(path: Path) -> InputError:
    """The error for a file that its format's library refuses, in words that help a user."""
    if not path.stat().st_size:
        return InputError(f"{path} is empty. Replace it, or remove it.")
    return InputError(
        f"{path} cannot be read: it is truncated or not a {path.suffix or 'text'} file. "
        "Copy it again, or save it as CSV or WAV."
    )


def first_line(error: object) -> str:
    """A library's message, as part of one of ours."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def reason_of(error: Exception) -> str:
    """An error as text: the message of an `InputError`, and the `repr` of any other."""
    return str(error) if isinstance(error, InputError) else repr(error)


def listed(names: Iterable[object], most: int = 12) -> str:
    """The names joined by commas. Those after the first `most` are only counted."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def suggest(wrong: object, choices: Iterable[object]) -> str:
    """A sentence that points from a misspelt name to the valid ones."""
    by_lower_case = {str(choice).lower(): choice for choice in choices}
    close = get_close_matches(str(wrong).lower(), by_lower_case, n=1)
    guess = f"Did you mean {by_lower_case[close[0]]}? " if close else ""
    return f"{guess}Choose from: {listed(by_lower_case.values(), most=60)}."
