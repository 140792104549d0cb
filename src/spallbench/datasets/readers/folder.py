"""The user's own recordings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, PositiveFloat, field_validator
from pydantic.dataclasses import dataclass

from spallbench.datasets.formats.any_file import read_signals
from spallbench.datasets.listing.entry import Listing
from spallbench.datasets.listing.files import list_files
from spallbench.datasets.reader import (
    ANY_CHANNEL,
    ONLY_CHANNEL,
    About,
    Fault,
    Reader,
    Recording,
    Sensor,
    Signals,
)
from spallbench.dsp.bearings import completed_orders, orders_of_type
from spallbench.dsp.kinematics import FaultOrders
from spallbench.errors import InputError

_HEALTHY = r"healthy|normal|baseline|good|ok|正常"
_PART_WORDS = {
    "inner": r"inner|ir|内圈",
    "outer": r"outer|or|外圈",
    "ball": r"ball|roller|rolling|b(?=0\d)|滚动体",  # B007, but not "class B"
    "cage": r"cage|保持架",
}
_ENDINGS = r"(race|ring)?(fault|defect|damage)?"


@dataclass(config=ConfigDict(extra="forbid", allow_inf_nan=False))
class Folder(Reader):
    fs: PositiveFloat | None = None
    rpm: PositiveFloat | None = None
    orders: FaultOrders | None = None
    pattern: str | None = None
    manifest: str | None = None

    folder = "folder"
    about = About(
        "Your own recordings",
        how_to_get="Give each class a subfolder, or set data.pattern or data.manifest",
    )

    @field_validator("orders", mode="before")
    @classmethod
    def _from_type_or_races(cls, stated: Any) -> Any:
        if isinstance(stated, str | int):
            return orders_of_type(str(stated))
        if isinstance(stated, dict) and stated.keys() < set(FaultOrders._fields):
            return completed_orders(stated, "data.orders")
        return stated

    def __post_init__(self) -> None:
        self.sensors = {}

    def find(self, root: Path) -> list[Recording]:
        return [self._recording(entry) for entry in list_files(root, self.pattern, self.manifest)]

    def find_snapshots(self, root: Path) -> list[Recording]:
        entries = list_files(root, self.pattern, self.manifest, labelled=False)
        # Unless told otherwise, the files are one run, whatever their subfolders.
        named = (e._replace(fields={"bearing": root.name, "label": ""} | e.fields) for e in entries)
        return [self._recording(entry) for entry in named]

    def read(self, recording: Recording, channels: Sequence[str]) -> Signals:
        if recording.address and list(channels) != [ONLY_CHANNEL]:
            raise InputError("The manifest and data.channels both choose a channel. Keep one.")
        wanted = [recording.address] if recording.address else channels
        signals = read_signals(recording.path(), wanted, recording.fs or self.fs)
        # A rate given for this very file overrules the file's own.
        return Signals(signals.vectors, recording.fs) if recording.fs else signals

    def _recording(self, entry: Listing) -> Recording:
        label = entry.fields["label"]
        rpm = entry.number("rpm")
        stated = [f"{rpm:g}rpm" if rpm else None, entry.fields.get("load")]
        return Recording(
            name=entry.name,
            # Unless told otherwise, a class is one bearing: that never overstates a protocol.
            bearing=entry.fields.get("bearing", label),
            fs=entry.number("rate"),
            tags={key: _tag(value) for key, value in entry.fields.items()} | {"label": label},
            condition=entry.fields.get("condition") or "_".join(filter(None, stated)) or None,
            rpm=rpm or self.rpm,
            faults=faults_named_in(label),
            sensors={ANY_CHANNEL: Sensor(orders=self.orders)},
            file=entry.path,
            address=entry.fields.get("channel"),
        )


def faults_named_in(label: str) -> tuple[Fault, ...] | None:
    """None if the label names neither a part nor health."""

    def names(words: str) -> bool:
        return re.search(rf"(?<![a-z])({words}){_ENDINGS}(?![a-z])", text) is not None

    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower()
    text = re.sub(r"(ball|roller|rolling)[ _-]?bearing|no\.?\d", " ", text)  # a type; a number
    faults = tuple(Fault(part) for part, words in _PART_WORDS.items() if names(words))
    if names(r"not?|non|不") or not (faults or names(_HEALTHY)):
        return None
    return faults


def _tag(text: str) -> str | float:
    return int(text) if re.fullmatch(r"-?(0|[1-9]\d*)", text) else text
