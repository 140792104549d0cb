"""What a data set tells the harness about itself."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spallbench.dsp.kinematics import FaultOrders


class Sensor(NamedTuple):
    """A channel's place, and the kinematics of the bearing there."""

    location: str
    orders: FaultOrders | None = None
    speed_ratio: float = 1.0  # that bearing's shaft speed over the recording's


class Fault(NamedTuple):
    part: str  # inner, outer, ball, cage, or other for what is not a bearing's part
    location: str


@dataclass(frozen=True)
class Recording:
    """One run of a rig. `tags` are what `data.select` and `data.label` refer to."""

    name: str
    bearing: str
    fs: float
    tags: Mapping[str, str | float]
    condition: str | None = None
    rpm: float | None = None
    faults: tuple[Fault, ...] = ()
    severity: float | None = None  # from 0 to 1 within the data set
    files: Mapping[str, Path] = field(default_factory=dict)  # by channel


class Reader(ABC):
    """One data set in its owners' layout."""

    folder: str  # its name under the data folder, which also names the rig
    how_to_get: str
    sensors: Mapping[str, Sensor]  # by channel

    @abstractmethod
    def documented(self) -> list[Recording]:
        """What a complete copy holds, without files. The simulator imitates these."""

    @abstractmethod
    def find(self, root: Path) -> list[Recording]:
        """What is under `root`, with files."""

    @abstractmethod
    def read(self, recording: Recording, channels: Sequence[str]) -> list[np.ndarray]:
        """One vector of samples for each channel."""


def files_under(root: Path, suffix: str) -> Iterator[Path]:
    """Files at any depth, through links, skipping hidden ones such as macOS's `._105.mat`."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = Path(folder).resolve()
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(suffix) and not name.startswith("."):
                yield Path(folder, name)
