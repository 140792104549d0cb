"""WAV files, also those whose recorder stopped before it had finished the header."""

import re
import struct
import warnings
from io import BytesIO
from pathlib import Path
from typing import IO

from spallbench.datasets.formats.columns import Column, columns_of
from spallbench.datasets.formats.rates import Rate
from spallbench.datasets.reader import require_within_limit
from spallbench.errors import InputError

_PLAIN_FORMATS = (1, 3, 0xFFFE)  # integers, floats, and either with a longer header
_STREAMED = 0x7FFF0000  # recorders that stream leave the size near its maximum


def read_wav(path: Path) -> list[Column]:
    """A column for each channel of a WAV file, with the rate in its header."""
    from scipy.io import wavfile

    with path.open("rb") as file:
        source, note = _with_true_sizes(file, path)
        source.seek(0)
        # It warns of each chunk of metadata that it passes over. Threads read files, so the
        # filter cannot be put back afterwards.
        warnings.filterwarnings("ignore", "Chunk .* not understood", wavfile.WavFileWarning)
        fs, samples = wavfile.read(source)
    full_scale = 2 ** (8 * samples.itemsize - 1) if samples.dtype.kind in "iu" else None
    columns = columns_of(samples, rate=Rate(float(fs), "its header"))
    return [column._replace(note=note, full_scale=full_scale) for column in columns]


def _with_true_sizes(file: IO[bytes], path: Path) -> tuple[IO[bytes], str | None]:
    size = path.stat().st_size
    kind, riff_size = struct.unpack("<4sI4x", file.read(12))
    if kind != b"RIFF":
        return file, None
    while (chunk := struct.unpack("<4sI", file.read(8)))[0] != b"data":
        after = file.tell() + chunk[1] + chunk[1] % 2
        if chunk[0] == b"fmt ":
            encoding, frame = struct.unpack("<H10xH", file.read(14))
        file.seek(after)
    start, stated = file.tell(), chunk[1]
    if encoding not in _PLAIN_FORMATS:
        raise InputError(f"{path} holds compressed audio. Save it as uncompressed (PCM) WAV.")
    if size - start < stated < _STREAMED:
        raise InputError(
            f"{path} is truncated: its header promises {stated // frame:,} samples, and it has "
            f"{(size - start) // frame:,}. Copy it again."
        )
    is_stale = stated > size - start or not _is_metadata(file, start + stated + stated % 2, size)
    held = (size - start) // frame * frame if is_stale else stated
    require_within_limit(held // frame, path)
    if held == stated and start + stated <= riff_size + 8 <= size:
        return file, None
    file.seek(0)
    head = file.read(start)
    sizes = (struct.pack("<I", count) for count in (start + held - 8, held))
    mended = b"".join([head[:4], next(sizes), head[8:-4], next(sizes), file.read(held)])
    note = f"its header is unfinished; all {held // frame:,} samples in the file were read"
    return BytesIO(mended), note if stated < held else None


def _is_metadata(file: IO[bytes], start: int, size: int) -> bool:
    """Whether what follows the stated samples is a chunk, a tag or text, and not more samples."""
    file.seek(start)
    if len(head := file.read(8)) < 8 or head[:3] in (b"ID3", b"TAG"):
        return True
    more = head + file.read(4096)
    if size - start <= len(more) and (not any(more) or re.fullmatch(rb"[\t-\r -~\0]+", more)):
        return True  # padding, or a logger's note
    fits = start + 8 + int.from_bytes(head[4:], "little") <= size + 1
    return fits and bool(re.fullmatch(rb"[\w ]{4}", head[:4]))
