"""The one adapter to the optional package bearing-datasets."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from subprocess import CalledProcessError
from threading import Lock
from types import ModuleType
from typing import Any

import polars as pl

from spallbench.datasets.locations import data_home
from spallbench.datasets.reader import (
    ONLY_CHANNEL,
    About,
    Fault,
    Reader,
    Recording,
    Row,
    Sensor,
    Signals,
    parts_label,
)
from spallbench.datasets.readers import ims
from spallbench.dsp.kinematics import PARTS, FaultOrders
from spallbench.errors import InputError, listed, suggest

_MANIFEST = "manifest.json"  # holds a hash of the samples, so it stands for them in the cache
_TRUE_RATES = {"ims": ims.FS}


def package() -> ModuleType:
    """The module `bearing_datasets`, or an error that says how to install it."""
    try:
        import bearing_datasets
    except ImportError as error:
        raise InputError(
            "This needs the package bearing-datasets. In your clone, run: pip install '.[library]'"
        ) from error
    return bearing_datasets


def built_copy(name: str, root: Path, root_is_default: bool) -> Path | None:
    """The folder of a built set: `root`, one inside it, or by default a fetched or known one."""
    places = [root, root / name]
    if root_is_default:
        places.append(data_home() / Library.folder / name)
        if find_spec("bearing_datasets") and (own_root := package().get_root()[0]):
            places.append(own_root / name)
    for place in places:
        if (place / _MANIFEST).is_file() and (place / "metadata.parquet").is_file():
            return place
    return None


def about(name: str) -> About:
    """The size, terms and citation that the package states."""
    names = package().list_datasets()
    if name not in names:
        raise InputError(f"bearing-datasets has no set {name}. {suggest(name, names)}")
    from bearing_datasets.build import load_spec

    spec = load_spec(name)
    citation = " ".join(spec["citation"].split())
    return About(f"{spec.get('title', name)}; {spec.get('size', '')}", spec["license"], citation)


def archive_names(name: str) -> list[str]:
    """The files that the package downloads for a set, and the archives known to lie in them."""
    from bearing_datasets.build import load_spec

    lock = load_spec(name)["dir"] / "files.lock.json"
    files = json.loads(lock.read_bytes()) if lock.exists() else []
    return [file["name"] for file in files] + (["IMS.7z"] if name == "ims" else [])


def build(name: str, root: Path) -> Path:
    """Has the package download and build a set under `root`, and returns its folder."""
    try:
        return package().build(name, root=root)
    except CalledProcessError as error:
        raise InputError(
            f"{Path(error.cmd[0]).name} could not unpack the download. Check the free disk space "
            "and that the program is a recent one, then run the command again."
        ) from error
    except RuntimeError as error:
        raise InputError("The download failed. Check the network, and run it again.") from error


class Library(Reader):
    """Any set that the package has built, labelled by its own metadata."""

    folder = "library"
    about = About(
        "The sets of bearing-datasets; `spallbench data list library` names them",
        "each set's own",
        how_to_get="Run `spallbench data fetch library data.name=NAME`",
    )

    def __init__(self, dataset: str) -> None:
        self.library_name, self.sensors = str(dataset), {}

    def find(self, root: Path) -> list[Recording]:
        """Nothing: like any reader's, its built copy is found through `BuiltCopy`."""
        if not built_copy(str(self.library_name), root, root_is_default=True):
            if self.library_name == self.folder:
                raise InputError(
                    "Add data.name=NAME. `spallbench data list library` names the sets."
                )
            about(str(self.library_name))  # refuses a misspelt name
        return []

    def read(self, recording: Recording, channels: Sequence[str]) -> Signals:
        raise InputError(f"data=library has no files of its own. {self.about.how_to_get}.")

    def from_library(self, rows: Sequence[Row]) -> list[Recording]:
        return [_recording(row) for row in rows]

    def library_channel(self, recording: Recording, channel: str) -> str:
        if channel != ONLY_CHANNEL or channel in recording.sensors:
            return channel
        if len(recording.sensors) > 1:
            raise InputError(
                f"{self.library_name} has several signals: {listed(recording.sensors, 30)}. "
                "Choose with data.channels=NAME or [NAME,NAME]."
            )
        return next(iter(recording.sensors))


class BuiltCopy(Reader):
    """A data set's reader, on the copy that the package built instead of the original files."""

    def __init__(self, original: Reader, place: Path) -> None:
        self.original, self.place = original, place
        self.folder, self.about, self.sensors = original.folder, original.about, original.sensors
        self._rows = _rows_by_recording(place)
        self._one_read_at_a_time = Lock()

    def find(self, root: Path) -> list[Recording]:
        rows = [{**channels[0], "channels": channels} for channels in self._rows.values()]
        return [replace(r, file=root / _MANIFEST) for r in self.original.from_library(rows)]

    def read(self, recording: Recording, channels: Sequence[str]) -> Signals:
        rows = {row["channel"]: row for row in self._rows[str(recording.address)]}
        names = [self.original.library_channel(recording, channel) for channel in channels]
        if absent := [name for name in names if name not in rows]:
            raise InputError(
                f"Recording {recording.name} in {self.place} has no channel {absent[0]}. "
                f"{suggest(absent[0], rows)} Or leave it out with data.select."
            )
        rates = {rows[name]["fs"] for name in names}
        if len(rates) > 1:
            raise InputError(f"The channels {listed(names)} differ in rate. Choose fewer.")
        with self._one_read_at_a_time:
            vectors = [self._dataset.signal(rows[name]["signal_id"]) for name in names]
        # A subset has a name of its own.
        origin = self._dataset.manifest.get("selection", {}).get("of", self._dataset.name)
        return Signals(vectors, _TRUE_RATES.get(origin, rates.pop()))

    @cached_property
    def _dataset(self) -> Any:
        return package().Dataset(self.place)


def _rows_by_recording(place: Path) -> dict[str, list[Row]]:
    with (place / "metadata.parquet").open("rb") as file:
        table = pl.read_parquet(file)
    if "fault_type" not in table.columns or "sensor_at_fault" not in table.columns:
        raise InputError(f"{place} was built by bearing-datasets before 0.2. Build it again.")
    by_recording: dict[str, list[Row]] = defaultdict(list)
    for row in table.iter_rows(named=True):
        if row.get("quantity") != "time":
            by_recording[row["recording_id"]].append(row)
    return by_recording


def _recording(row: Row) -> Recording:
    types = row["fault_type"].replace("rolling_element", "ball").split("+")
    faults = tuple(Fault(t if t in PARTS else "other") for t in types if t != "normal")
    # What differs between a recording's channels, or is only its place in a file, is no tag.
    tags = {
        key: value if isinstance(value, float) or type(value) is int else str(value)
        for key, value in row.items()
        if key != "channels"
        and not key.startswith(("signal_", "sensor_"))
        and all(channel[key] == value for channel in row["channels"])
    }
    if "unknown" not in types:
        tags["fault"] = parts_label(faults) if set(types) <= {*PARTS, "normal"} else "+".join(types)
    rpm = row.get("speed_rpm")
    regime = (
        f"{row['load']:g}{row.get('load_unit', '')}" if "load" in row else rpm and f"{rpm:.0f}rpm"
    )
    bearing = row.get("bearing_id") or row.get("run_id")
    return Recording(
        name=row["recording_id"],
        bearing=str(row["fault_type"] if bearing in (None, "unknown", "none") else bearing),
        bearing_stated=bearing not in (None, "unknown", "none"),
        fs=None,
        tags=tags,
        condition=str(row.get("operating_condition") or regime or "") or None,
        rpm=rpm,
        faults=None if {"unknown", "bearing"} & set(types) else faults,
        time=row.get("time_s"),
        position=row.get("time_s"),
        sensors={channel["channel"]: _sensor(channel) for channel in row["channels"]},
        address=row["recording_id"],
    )


def _sensor(row: Row) -> Sensor:
    known = all(row.get(name) for name in FaultOrders._fields)
    orders = FaultOrders(*(row[name] for name in FaultOrders._fields)) if known else None
    return Sensor(row["sensor_location"], orders)
