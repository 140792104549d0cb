"""The file: a ZIP archive of a manifest, plain arrays, perhaps an ONNX graph, and checksums."""

import json
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from spallbench.deploy.bundles.manifest import FORMAT, Manifest
from spallbench.errors import InputError

SUFFIX = ".spall"
MOST_BYTES = 2 * 10**9  # unpacked; also ONNX's own limit
_MANIFEST, _GRAPH, _CHECKSUMS, _ARRAYS = "bundle.json", "model.onnx", "checksums.json", "arrays/"


class Bundle(NamedTuple):
    manifest: Manifest
    arrays: dict[str, np.ndarray]
    graph: bytes | None = None


def packed(bundle: Bundle) -> bytes:
    """The same bundle always gives the same bytes."""
    members = {_MANIFEST: bundle.manifest.model_dump_json(indent=2).encode()}
    for name, array in bundle.arrays.items():
        np.save(content := BytesIO(), array, allow_pickle=False)
        members[f"{_ARRAYS}{name}.npy"] = content.getvalue()
    if bundle.graph:
        members[_GRAPH] = bundle.graph
    members[_CHECKSUMS] = json.dumps(_checksums(members), indent=2).encode()
    with ZipFile(file := BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(ZipInfo(name), member, ZIP_DEFLATED)
    return file.getvalue()


def read_bundle(path: Path) -> Bundle:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Make a bundle of a run with: spallbench export RUN")
    if not path.exists():
        raise InputError(f"The bundle {path} does not exist. Make one with: spallbench export RUN")
    with path.open("rb") as file:
        try:
            return _unpacked(ZipFile(file), path)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # zipfile, zlib, json, numpy and pydantic each have their own
            raise damaged(path, error) from error


def damaged(path: Path, error: Exception) -> InputError:
    cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
    return InputError(
        f"{path} is damaged or not a bundle: {cause.rstrip('.')}. Copy or export it again."
    )


def _unpacked(archive: ZipFile, path: Path) -> Bundle:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise ValueError(f"it unpacks to more than {MOST_BYTES / 1e9:g} GB")
    members = {name: archive.read(name) for name in archive.namelist()}
    if (number := json.loads(members[_MANIFEST])["format"]) > FORMAT:
        raise InputError(
            f"{path} has bundle format {number}, and this spallbench reads up to {FORMAT}. "
            "Upgrade spallbench."
        )
    stated = json.loads(members.pop(_CHECKSUMS))
    if changed := stated.items() ^ _checksums(members).items():
        raise ValueError(f"its {min(changed)[0]} is missing or was changed")
    arrays = {
        name.removeprefix(_ARRAYS).removesuffix(".npy"): np.load(BytesIO(member))
        for name, member in members.items()
        if name.startswith(_ARRAYS)
    }
    return Bundle(Manifest.model_validate_json(members[_MANIFEST]), arrays, members.get(_GRAPH))


def _checksums(members: dict[str, bytes]) -> dict[str, str]:
    return {name: sha256(member).hexdigest() for name, member in members.items()}
