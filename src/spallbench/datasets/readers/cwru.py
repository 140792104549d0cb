"""The Case Western Reserve University Bearing Data Center's recordings."""

import logging
import re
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
from spallbench.dsp.kinematics import SKF_6203, SKF_6205
from spallbench.errors import InputError, listed

log = logging.getLogger(__name__)

_SENSORS = {"DE": Sensor("DE", SKF_6205), "FE": Sensor("FE", SKF_6203)}
# The speeds stored in the files are absent from some and wrong in others.
_RPM_BY_LOAD = (1797, 1772, 1750, 1730)
_RPM_BY_SPECTRUM = {158: 1797}
_HEALTHY = (97, 98, 99, 100)
# (end, rate): {(part, size in mils, clock position): the file numbers at 0 to 3 hp}
_FAULTY: dict[tuple[str, int], dict[tuple[str, int, int | None], Sequence[int | None]]] = {
    ("DE", 12_000): {
        ("inner", 7, None): range(105, 109),
        ("inner", 14, None): range(169, 173),
        ("inner", 21, None): range(209, 213),
        ("inner", 28, None): range(3001, 3005),
        ("ball", 7, None): range(118, 122),
        ("ball", 14, None): range(185, 189),
        ("ball", 21, None): range(222, 226),
        ("ball", 28, None): range(3005, 3009),
        ("outer", 7, 6): range(130, 134),
        ("outer", 7, 3): range(144, 148),
        ("outer", 7, 12): (156, 158, 159, 160),
        ("outer", 14, 6): range(197, 201),
        ("outer", 21, 6): range(234, 238),
        ("outer", 21, 3): range(246, 250),
        ("outer", 21, 12): range(258, 262),
    },
    ("DE", 48_000): {
        ("inner", 7, None): range(109, 113),
        ("inner", 14, None): range(174, 178),
        ("inner", 21, None): (213, 214, 215, 217),
        ("ball", 7, None): range(122, 126),
        ("ball", 14, None): range(189, 193),
        ("ball", 21, None): range(226, 230),
        ("outer", 7, 6): range(135, 139),
        ("outer", 7, 3): range(148, 152),
        ("outer", 7, 12): range(161, 165),
        ("outer", 14, 6): range(201, 205),
        ("outer", 21, 6): range(238, 242),
        ("outer", 21, 3): range(250, 254),
        ("outer", 21, 12): range(262, 266),
    },
    ("FE", 12_000): {
        ("inner", 7, None): range(278, 282),
        ("inner", 14, None): range(274, 278),
        ("inner", 21, None): range(270, 274),
        ("ball", 7, None): range(282, 286),
        ("ball", 14, None): range(286, 290),
        ("ball", 21, None): range(290, 294),
        ("outer", 7, 6): range(294, 298),
        ("outer", 7, 3): range(298, 302),
        ("outer", 7, 12): (302, 305, 306, 307),
        ("outer", 14, 6): (313,),
        ("outer", 14, 3): (310, 309, 311, 312),
        ("outer", 21, 6): (315,),
        ("outer", 21, 3): (None, 316, 317, 318),
    },
}
# Recordings whose variables carry another number than their own.
_VARIABLE_NUMBER = {174: 173} | dict(
    zip(range(3001, 3009), (56, 57, 58, 59, 48, 49, 50, 51), strict=True)
)
_RECORDING_NUMBER = {variable: number for number, variable in _VARIABLE_NUMBER.items()}
# Files that also hold the leftovers of another recording.
_WITH_LEFTOVERS = {(98, 99): 99, (175, 217): 175, (215, 217): 217}


class Cwru(Reader):
    """Reads the MAT files of the Case Western Reserve University Bearing Data Center."""

    folder = library_name = "cwru"
    base_url = "https://engineering.case.edu/sites/default/files/"
    about = About(
        "Case Western Reserve University",
        "no licence stated; cite the source",
        "Case Western Reserve University Bearing Data Center",
        0.69,
        "Run `spallbench data fetch cwru`, or download the .mat files from "
        "https://engineering.case.edu/bearingdatacenter",
    )

    def __init__(self) -> None:
        self.sensors = {
            **_SENSORS,
            "BA": Sensor("base"),
            "own_end": _SENSORS["DE"],  # the sensor at the damaged bearing
        }

    def documented(self) -> list[Recording]:
        recordings = [_recording(number, load, 48_000) for load, number in enumerate(_HEALTHY)]
        for (end, fs), states in _FAULTY.items():
            for (part, mils, position), numbers in states.items():
                tags: dict[str, str | float] = {
                    "fault": part,
                    "size": mils / 1000,
                    "end": end,
                    "fault_rate": fs,
                    **({"position": position} if position else {}),
                }
                for load, number in enumerate(numbers):
                    if number:
                        recordings.append(
                            replace(
                                _recording(number, load, fs),
                                bearing=f"{end}_{part}_{mils / 1000}",
                                faults=(Fault(part, end),),
                                severity=mils / 28,
                                sensors={"own_end": _SENSORS[end]},
                                tags={**tags, "load": load},
                            )
                        )
        return recordings

    def find(self, root: Path) -> list[Recording]:
        known = {int(recording.name): recording for recording in self.documented()}
        found, foreign = [], []
        for path in files_under(root, ".mat"):
            if (number := _identify(path)) in known:
                found.append(replace(known[number], file=path))
            else:
                foreign.append(path.name)
        if foreign:
            log.info("Skipped, as they hold no CWRU recording: %s", listed(foreign))
        return found

    def read(self, recording: Recording, channels: Sequence[str]) -> Signals:
        number = _VARIABLE_NUMBER.get(int(recording.name), int(recording.name))
        names = [f"X{number:03}_{self.library_channel(recording, c)}_time" for c in channels]
        return Signals(matlab.read_vectors(recording.path(), names))

    def from_library(self, rows: Sequence[Row]) -> list[Recording]:
        ids = {Path(row["source_file"]).stem: row["recording_id"] for row in rows}
        return [replace(r, address=ids[r.name]) for r in self.documented() if r.name in ids]

    def library_channel(self, recording: Recording, channel: str) -> str:
        return str(recording.tags.get("end", "DE")) if channel == "own_end" else channel


def _recording(number: int, load: int, fs: int) -> Recording:
    return Recording(
        name=str(number),
        bearing="healthy",
        fs=fs,
        tags={"fault": "healthy", "load": load},
        condition=f"{load}hp",
        rpm=_RPM_BY_SPECTRUM.get(number, _RPM_BY_LOAD[load]),
    )


def _identify(path: Path) -> int | None:
    """The recording's number, from its variables: users' copies are often named wrongly."""
    names = matlab.variable_names(path)
    if not names:
        raise InputError(f"{path} is truncated or empty. Download it again, or remove it.")
    matches = (re.fullmatch(r"X(\d+)_(?:DE|FE|BA)_time", name) for name in names)
    held = {_RECORDING_NUMBER.get(int(match[1]), int(match[1])) for match in matches if match}
    if len(held) < 2:
        return next(iter(held), None)
    if known := _WITH_LEFTOVERS.get((min(held), max(held))):
        return known
    named = held & {int(digits) for digits in re.findall(r"\d+", path.stem)}
    if len(named) != 1:
        raise InputError(
            f"{path} holds the recordings {listed(sorted(held))}. "
            f"Name the file after the one that it stands for, such as {max(held)}.mat."
        )
    return named.pop()
