"""A rig that exists only in the simulator."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

from spallbench.datasets.reader import About, Fault, Reader, Recording, Sensor, Signals
from spallbench.dsp.kinematics import SKF_6203, SKF_6205
from spallbench.errors import InputError

_NO_FILES = "data=synthetic has no files. Keep data.simulated=true, or choose another data set."


class Synthetic(Reader):
    """A simulated rig with three bearings of each class, each run at three speeds."""

    folder = "synthetic"
    about = About("The built-in simulator", how_to_get=_NO_FILES)

    def __init__(self) -> None:
        self.sensors = {"DE": Sensor("DE", SKF_6205), "FE": Sensor("FE", SKF_6203)}

    def documented(self) -> list[Recording]:
        return [
            Recording(
                name=f"{fault}_{specimen}_{rpm}rpm",
                bearing=f"{fault}_{specimen}",
                fs=12_000,
                tags={"fault": fault, "specimen": specimen, "rpm": rpm},
                condition=f"{rpm}rpm",
                rpm=rpm,
                faults=() if fault == "healthy" else (Fault(fault, "DE"),),
                severity=None if fault == "healthy" else specimen / 3,
            )
            for fault, specimen, rpm in product(
                ("healthy", "inner", "outer", "ball"), (1, 2, 3), (1500, 1800, 2100)
            )
        ]

    def find(self, root: Path) -> list[Recording]:
        raise InputError(_NO_FILES)

    def read(self, recording: Recording, channels: Sequence[str]) -> Signals:
        raise InputError(_NO_FILES)
