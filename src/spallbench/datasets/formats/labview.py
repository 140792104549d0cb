"""LabVIEW's measurement text."""

from pathlib import Path

import numpy as np

from spallbench.datasets.formats.columns import CLOCK, SPECTRUM, Column
from spallbench.datasets.formats.rates import inferred, rounding_of, tidy_rate
from spallbench.errors import InputError


def labview_columns(text: str, path: Path) -> list[Column]:
    """The channels in the text of an LVM file, with its segments joined."""
    import lvm_read

    # read_str, since lvm_read.read would load and leave pickles beside the user's file.
    content = lvm_read.read_str(text)
    segments = [content[number] for number in range(content["Segments"])]
    names = segments[0]["Channel names"]
    if any(segment["Channel names"] != names for segment in segments):
        raise InputError(f"{path} has segments with different channels. Save each as a file.")
    data = np.concatenate([segment["data"] for segment in segments])
    step = segments[0].get("Delta_X", [np.nan])[0]
    dimension = segments[0].get("X_Dimension", ["Time"])[0]
    rate = None
    # LabVIEW leaves the step at 1 if there is none, and may round it to microseconds.
    if dimension == "Time" and 0 < step < 1:
        rounding = rounding_of(step)
        rate = inferred(tidy_rate(1 / step, rounding), "its Delta_X", rounding)
    columns = []
    for name, values in zip(names, data.T, strict=False):
        if name == "Comment":
            continue
        if dimension.startswith("Freq"):
            columns.append(Column(name, values, left_out=SPECTRUM))
        elif name == "X_Value":
            columns.append(Column(CLOCK, values))
        else:
            columns.append(Column(name, values, rate, left_out=_emptiness(values)))
    return columns


def _emptiness(values: np.ndarray) -> str | None:
    return "empty" if np.isnan(values).all() else None
