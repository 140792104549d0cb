"""The shipped order_net's verdicts on real recordings, with the speed stated right and wrongly."""

import argparse
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spallbench import diagnose
from spallbench.building import build
from spallbench.composing import compose_settings
from spallbench.datasets.assembly import Loaded
from spallbench.datasets.inspection import raw_samples
from spallbench.datasets.loading import load
from spallbench.datasets.reader import parts_label
from spallbench.datasets.selection import select

SETS = {
    "cwru": [["data=cwru_bearings"], ["data=cwru4", "data.channels=[DE,FE]"]],
    "ims": [["data=ims", "data.channels=[bearing1,bearing2,bearing3,bearing4]"]],
    "mfpt": [["data=mfpt"]],
}
SPEED_FACTORS = (1, 0.98, 1.02)


class Case(NamedTuple):
    """One channel of a recording, and the group that it counts in."""

    group: str
    item: Loaded
    channel: int


def cases(name: str) -> Iterator[Case]:
    """The channels of one of the `SETS` whose truth is known."""
    for number, overrides in enumerate(SETS[name]):
        data = compose_settings(overrides).data
        for item in load(select(build("data", data), data), progress_bar=False):
            truth = parts_label(item.recording.faults)
            for channel, sensor in enumerate(item.source.channels):
                # IMS's sound bearings pick up their neighbour's fault.
                if truth == "healthy" or not (number or channel):
                    yield Case(f"{truth}, {sensor}", item, channel)


def verdict(case: Case, speed_factor: float) -> str:
    """The faults found, else the verdict, when `speed_factor` times the speed is stated."""
    item = case.item
    sensor = item.source.sensor(item.recording, item.source.channels[case.channel])
    samples = np.asarray(raw_samples(item, case.channel))
    rpm = speed_factor * item.recording.rpm
    found = diagnose(samples, fs=item.entry.fs, rpm=rpm, orders=sensor.orders)
    return "+".join(found.faults) or found.verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=SETS)
    parser.add_argument("--each", action="store_true", help="also print each recording's verdicts")
    parser.add_argument(
        "--speeds", nargs="+", type=float, default=SPEED_FACTORS, help="stated over true speed"
    )
    options = parser.parse_args()
    for name in options.sets:
        tallies: dict[tuple[str, float], Counter] = {}
        for case in cases(name):
            verdicts = [verdict(case, factor) for factor in options.speeds]
            for factor, found in zip(options.speeds, verdicts, strict=True):
                tallies.setdefault((case.group, factor), Counter())[found] += 1
            if options.each:
                print(name, case.item.recording.name, case.group, *verdicts)
        for (group, factor), tally in sorted(tallies.items()):
            counts = ", ".join(f"{count} {found}" for found, count in tally.most_common())
            print(f"{name}, {group}, speed x{factor}: {counts}")


if __name__ == "__main__":
    main()
