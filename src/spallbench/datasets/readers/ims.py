"""The three runs to failure of the Center for Intelligent Maintenance Systems."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from spallbench.datasets.formats.delimited import TextTable
from spallbench.datasets.reader import (
    About,
    Fault,
    LifeMarks,
    Reader,
    Recording,
    Row,
    Sensor,
    Signals,
)
from spallbench.datasets.walking import files_under
from spallbench.dsp.kinematics import FaultOrders
from spallbench.errors import InputError

FS = 20_480  # its readme says 20 kHz, which puts every fault line 2.3% low
_RPM = 2000
_ORDERS = FaultOrders(*(hz * 60 / _RPM for hz in (296.9, 236.4, 139.9, 14.8)))
_NAME = "%Y.%m.%d.%H.%M.%S"
# A snapshot's date tells its run, whatever the folder: the third unpacks to 4th_test/txt.
_STARTS = {
    1: datetime(2003, 10, 22, 12, 6, 24),
    2: datetime(2004, 2, 12, 10, 32, 39),
    3: datetime(2004, 3, 4, 9, 27, 46),
}
_INTERVAL = timedelta(minutes=10)
# Snapshot numbers in run 2. Between the spans the state is unsure; the last two are dead.
_RUN_2_SNAPSHOTS, _HEALTHY, _FAULTY = 984, range(1, 501), range(533, 983)
_CALIBRATED_UNTIL, _EARLY_UNTIL = 300, 700


class Ims(Reader):
    """Reads the snapshots of the three IMS runs to failure."""

    folder = library_name = "ims"
    equal_lengths = runs_to_failure = True
    about = About(
        "IMS, University of Cincinnati",
        "NASA open data; cite the data set",
        "Lee, Qiu, Yu, Lin and Rexnord (2007), NASA Prognostics Data Repository",
        1.1,
        "Run `spallbench data fetch ims`, or unpack the archives from "
        "https://data.nasa.gov/dataset/ims-bearings",
    )

    def __init__(self) -> None:
        self.sensors = {
            f"bearing{number}{axis}": Sensor(f"bearing{number}", _ORDERS)
            for axis in ("", "_y")
            for number in range(1, 5)
        }

    def documented(self) -> list[Recording]:
        """Run 2, the one whose snapshots are evenly spaced and whose onset is known."""
        return [_recording(_STARTS[2] + n * _INTERVAL) for n in range(_RUN_2_SNAPSHOTS)]

    def find(self, root: Path) -> list[Recording]:
        found = []
        for path in files_under(root):
            with suppress(ValueError):
                moment = datetime.strptime(path.name[:19], _NAME)
                if path.name[19:].lower() in ("", ".txt", ".csv", ".tsv"):
                    found.append(replace(_recording(moment), file=path))
        return found

    def read(self, recording: Recording, channels: Sequence[str]) -> Signals:
        table, per_bearing = TextTable(recording.path()), 2 if recording.tags["run"] == 1 else 1
        numbers = table.layout.numbers
        if len(numbers) != 4 * per_bearing:
            raise InputError(
                f"{table.path} has {len(numbers)} columns, not {4 * per_bearing}. Replace it."
            )
        if per_bearing == 1 and any(channel.endswith("_y") for channel in channels):
            raise InputError("Only run 1 has a second axis. Choose data.channels without _y.")
        columns = [per_bearing * (int(name[7]) - 1) + name.endswith("_y") for name in channels]
        return Signals(table.numbers([numbers[column] for column in columns]))

    def life_marks(self, recordings: Sequence[Recording], channels: Sequence[str]) -> LifeMarks:
        if any(recording.tags["run"] != 2 for recording in recordings):
            return LifeMarks(healthy_until=0.3)
        numbers = _CALIBRATED_UNTIL, _HEALTHY.stop, _FAULTY.start, _EARLY_UNTIL
        marks = LifeMarks(*((_STARTS[2] + (n - 1) * _INTERVAL).strftime(_NAME) for n in numbers))
        # The other bearings pick the fault up later, and nobody has said when.
        return marks if "bearing1" in channels else LifeMarks(marks.healthy_until)

    def from_library(self, rows: Sequence[Row]) -> list[Recording]:
        return [
            replace(_recording(datetime.fromisoformat(r["measured_at"])), address=r["recording_id"])
            for r in rows
        ]

    def library_channel(self, recording: Recording, channel: str) -> str:
        return f"{channel}_x" if recording.tags["run"] == 1 and "_" not in channel else channel


def _recording(moment: datetime) -> Recording:
    run = max((run for run, start in _STARTS.items() if start.date() <= moment.date()), default=1)
    age = moment - _STARTS[run]
    number = round(age / _INTERVAL) + 1
    snapshot = Recording(
        name=moment.strftime(_NAME),
        bearing=f"run{run}",
        fs=FS,
        tags={"run": run},
        condition=f"{_RPM}rpm",
        rpm=_RPM,
        faults=None,
        time=age.total_seconds(),
    )
    if run == 2 and number in _HEALTHY:
        return replace(snapshot, tags={"run": run, "fault": "healthy"}, faults=())
    if run == 2 and number in _FAULTY:
        return replace(
            snapshot,
            tags={"run": run, "fault": "outer"},
            faults=(Fault("outer", "bearing1"),),
            severity=_FAULTY.index(number) / len(_FAULTY),
        )
    return snapshot
