"""The rig recordings of the Society for Machinery Failure Prevention Technology."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spallbench.datasets.formats import matlab
from spallbench.datasets.reader import (
    About,
    Fault,
    Reader,
    Recording,
    Row,
    Sensor,
    Signals,
)
from spallbench.datasets.walking import files_under
from spallbench.dsp.kinematics import FaultOrders

# File name: the fault, the rate, and the load in pounds of each numbered file.
# The three field recordings have no labels and are left out.
_SERIES = {
    "baseline": ("healthy", 97_656, (270, 270, 270)),
    "InnerRaceFault_vload": ("inner", 48_828, (0, 50, 100, 150, 200, 250, 300)),
    "OuterRaceFault": ("outer", 97_656, (270, 270, 270)),
    "OuterRaceFault_vload": ("outer", 48_828, (25, 50, 100, 150, 200, 250, 300)),
}


class Mfpt(Reader):
    """Reads the MAT files of the MFPT test rig."""

    folder = library_name = "mfpt"
    about = About(
        "MFPT fault data sets",
        "CC BY-NC-SA 4.0",
        "Bechhoefer (2013), Society for Machinery Failure Prevention Technology",
        0.06,
        "Run `spallbench data fetch mfpt`, or unpack the archive from "
        "https://www.mfpt.org/fault-data-sets/",
    )

    def __init__(self) -> None:
        self.sensors = {"vibration": Sensor(orders=FaultOrders(4.755, 3.245, 2.555, 0.406))}

    def documented(self) -> list[Recording]:
        return [
            Recording(
                name=f"{series}_{number}",
                bearing=fault,  # the owners do not say that there were more
                fs=fs,
                tags={"fault": fault, "load": load},
                condition=f"{load}lbs",
                rpm=1500,
                faults=() if fault == "healthy" else (Fault(fault),),
            )
            for series, (fault, fs, loads) in _SERIES.items()
            for number, load in enumerate(loads, start=1)
        ]

    def find(self, root: Path) -> list[Recording]:
        known = {recording.name.lower(): recording for recording in self.documented()}
        paths = [path for path in files_under(root, ".mat") if path.stem.lower() in known]
        return [replace(known[path.stem.lower()], file=path) for path in paths]

    def read(self, recording: Recording, channels: Sequence[str]) -> Signals:
        samples, rate = matlab.read_vectors(recording.path(), ["bearing.gs", "bearing.sr"])
        return Signals([samples], float(rate[0]))

    def from_library(self, rows: Sequence[Row]) -> list[Recording]:
        names = {row["recording_id"] for row in rows}
        return [replace(r, address=r.name) for r in self.documented() if r.name in names]
