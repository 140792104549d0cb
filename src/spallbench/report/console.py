"""Tables and text on standard output."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table


def plain_table(labels: Sequence[str], numbers: Sequence[str] = ()) -> Table:
    """An empty table for the terminal, with columns of text and then of numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in labels:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def width() -> int:
    """The terminal's width in characters. A log file or a pipe has room for anything."""
    console = Console()
    return console.width if console.is_terminal else 10_000


def show(*parts: object) -> None:
    """Prints a blank line, then each text or table. No text is taken for markup."""
    # Class names are the user's text, never markup.
    console = Console(markup=False, emoji=False, highlight=False, width=width())
    console.print()
    for part in parts:
        console.print(part.encode(errors="replace").decode() if isinstance(part, str) else part)
