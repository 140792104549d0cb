"""What a figure needs to know of its job."""

from typing import NamedTuple


class Caption(NamedTuple):
    """A job's title, with the class names and the rate that its figures show."""

    title: str
    classes: list[str]
    fs: float
