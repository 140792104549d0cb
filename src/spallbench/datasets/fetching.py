"""Downloading a data set: its single files, each checked against its SHA-256, or its archives."""

import csv
import logging
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spallbench.datasets import task
from spallbench.datasets.reader import Reader
from spallbench.errors import InputError
from spallbench.settings import DataSettings

CHECKSUMS = Path(__file__).parent / "checksums"
# What bearing-datasets runs. bsdtar reads only the first volume of a RAR archive in several parts.
_UNPACKERS = {r"\.part\d+\.rar$": ["unrar"], r"\.rar$": ["unrar", "bsdtar"], r"\.7z$": ["bsdtar"]}
_SOURCES = {
    "unrar": "unrar is at rarlab.com, and in the package unrar (not unrar-free).",
    "bsdtar": "bsdtar is in the package libarchive-tools, and in conda's libarchive.",
}


class Download(NamedTuple):
    """One file to fetch, with its size in bytes and its checksum."""

    name: str
    size: int
    sha256: str


def plan_downloads(reader: Reader, data: DataSettings, root: Path) -> list[Download]:
    """The task's files that `root` does not hold yet, under any name."""
    documented = reader.documented()
    task.check_names(documented, data)
    wanted = {recording.name for recording in task.selected(documented, data)}
    wanted -= {recording.name for recording in reader.find(root)}
    with (CHECKSUMS / f"{reader.folder}.tsv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    downloads = [Download(n, int(size), sha) for n, size, sha in rows if Path(n).stem in wanted]
    if taken := [root / download.name for download in downloads if (root / download.name).exists()]:
        raise InputError(
            f"{taken[0]} is not the recording that its name says, and a download would replace "
            "it. Rename it."
        )
    return downloads


def check_unpackers(dataset: str, archives: Sequence[str]) -> None:
    """Raises if a program that unpacks these archives is missing.

    bearing-datasets looks for these programs only after its download.
    """
    for pattern, programs in _UNPACKERS.items():
        needed = any(re.search(pattern, name, re.IGNORECASE) for name in archives)
        if needed and not any(map(shutil.which, programs)):
            raise InputError(
                f"Unpacking data={dataset} needs {' or '.join(programs)} on the PATH, so nothing "
                f"was downloaded. {' '.join(_SOURCES[program] for program in programs)}"
            )


def fetch(downloads: Sequence[Download], base_url: str, root: Path, progress_bar: bool) -> None:
    """Downloads the files. Each appears in `root` only when it is whole and right."""
    import pooch
    from requests import RequestException

    pooch.get_logger().setLevel(logging.ERROR)
    registry = {download.name: f"sha256:{download.sha256}" for download in downloads}
    fetcher = pooch.create(root, base_url.rstrip("/") + "/", registry=registry, retry_if_failed=2)
    for number, download in enumerate(downloads, start=1):
        logging.getLogger(__name__).info("%d/%d %s", number, len(downloads), download.name)
        try:
            fetcher.fetch(download.name, progressbar=progress_bar)
        except (RequestException, ValueError) as error:
            raise InputError(
                f"{download.name}: {_cause(error)}. Run the command again, or try --mirror URL; "
                "the files that are complete are kept."
            ) from error


def _cause(error: Exception) -> str:
    from requests import HTTPError, RequestException

    if isinstance(error, HTTPError) and error.response is not None:
        return f"the download failed, with the server's status {error.response.status_code}"
    if isinstance(error, RequestException):
        return "the download failed, since the server is out of reach or broke off"
    return "what arrived has the wrong checksum, and was discarded"
