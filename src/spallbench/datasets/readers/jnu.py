"""Jiangnan University's roller bearings at three speeds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spallbench.datasets.formats.any_file import read_signals
from spallbench.datasets.reader import (
    ONLY_CHANNEL,
    About,
    Fault,
    Reader,
    Recording,
    Row,
    Sensor,
    Signals,
)
from spallbench.datasets.walking import files_under

_FAULTS = {"n": "healthy", "ib": "inner", "ob": "outer", "tb": "ball"}
_FS = 50_000


class Jnu(Reader):
    """Reads Jiangnan University's CSV files, one for each state and speed."""

    folder = library_name = "jnu"
    base_url = "https://raw.githubusercontent.com/ClarkGableWang/JNU-Bearing-Dataset/main/"
    about = About(
        "Jiangnan University",
        "no licence stated; cite the paper",
        "Li, Ping, Wang, Chen and Cao (2013), Sensors 13(6):8013",
        0.08,
        "Run `spallbench data fetch jnu`, or download the CSV files from "
        "https://github.com/ClarkGableWang/JNU-Bearing-Dataset",
    )

    def __init__(self) -> None:
        self.sensors = {"vibration": Sensor()}

    def documented(self) -> list[Recording]:
        return [_recording(code, rpm) for code in _FAULTS for rpm in (600, 800, 1000)]

    def find(self, root: Path) -> list[Recording]:
        return [replace(r, file=p) for p in files_under(root, ".csv") if (r := _identify(p.stem))]

    def read(self, recording: Recording, channels: Sequence[str]) -> Signals:
        return Signals(read_signals(recording.path(), [ONLY_CHANNEL], _FS).vectors)

    def from_library(self, rows: Sequence[Row]) -> list[Recording]:
        names = [row["recording_id"] for row in rows]
        return [replace(r, address=name) for name in names if (r := _identify(name))]


def _identify(stem: str) -> Recording | None:
    match = re.fullmatch(r"(n|ib|ob|tb)(600|800|1000)(_3)?(_2)?", stem.lower())
    return _recording(match[1], int(match[2])) if match else None


def _recording(code: str, rpm: int) -> Recording:
    fault = _FAULTS[code]
    return Recording(
        name=f"n{rpm}_3_2" if code == "n" else f"{code}{rpm}_2",
        bearing=fault,
        fs=_FS,
        tags={"fault": fault, "rpm": rpm},
        condition=f"{rpm}rpm",
        rpm=rpm,
        faults=() if code == "n" else (Fault(fault),),
    )
