"""Binary files of arrays and measurements: NPY, WAV, TDMS and UFF58."""

from pathlib import Path

import numpy as np

from spallbench.datasets.formats.columns import Column, columns_of, tidy_rate
from spallbench.datasets.formats.spreadsheets import CLOCK

_UFF_TIME_RESPONSE, _UFF_GENERAL = 1, 0


def read_npy(path: Path) -> list[Column]:
    array = np.load(path, allow_pickle=False)
    if array.dtype.names:
        return [column for name in array.dtype.names for column in columns_of(array[name], name)]
    return list(columns_of(array))


def read_wav(path: Path) -> list[Column]:
    from scipy.io import wavfile

    with path.open("rb") as file:
        kind, stated_size = file.read(4), int.from_bytes(file.read(4), "little")
    # scipy only warns. Recorders that stream leave the size at its maximum.
    if kind == b"RIFF" and path.stat().st_size < stated_size < 0x7FFF0000:
        raise ValueError("it is shorter than its header says")
    fs, samples = wavfile.read(path)
    if samples.dtype.kind in "iu":
        half_range = 2 ** (8 * samples.itemsize - 1)
        samples = samples / half_range - (samples.dtype.kind == "u")
    return list(columns_of(samples, fs=float(fs)))


def read_tdms(path: Path) -> list[Column]:
    from nptdms import TdmsFile

    content = TdmsFile.read(path)
    if content.file_status.incomplete_final_segment:
        raise ValueError("its last segment is cut short")
    groups = [group for group in content.groups() if group.channels()]
    columns: list[Column] = []
    for group in groups:
        for channel in group.channels():
            name = f"{group.name}.{channel.name}" if len(groups) > 1 else channel.name
            step = channel.properties.get("wf_increment", 1)  # 1 is LabVIEW's "none"
            values = channel[:]
            if values.dtype.kind == "M" and len(values):
                name, values = CLOCK, (values - values[0]) / np.timedelta64(1, "s")
            columns += columns_of(values, name, tidy_rate(1 / step, 0) if 0 < step < 1 else None)
    return columns


def read_uff(path: Path) -> list[Column]:
    import pyuff

    file = pyuff.UFF(str(path))
    columns = []
    for index in np.flatnonzero(file.get_set_types() == 58):
        function = file.read_sets(int(index))
        if len(function["data"]) != function["num_pts"]:
            raise ValueError("it has fewer samples than its header says")
        if function["func_type"] not in (_UFF_TIME_RESPONSE, _UFF_GENERAL):
            continue
        fs = tidy_rate(1 / function["abscissa_inc"], 0) if function["abscissa_spacing"] else None
        columns += list(columns_of(function["data"], function["id1"], fs))
        if fs is None:
            columns.append(Column(CLOCK, function["x"]))
    return columns
