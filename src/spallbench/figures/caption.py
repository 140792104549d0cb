"""What a figure needs to know of its job."""

from typing import NamedTuple


class Caption(NamedTuple):
    title: str
    classes: list[str]
    fs: float
