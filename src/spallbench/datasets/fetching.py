"""Downloading the single files of a data set, each checked against its SHA-256."""

import csv
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spallbench.datasets import task
from spallbench.datasets.reader import Reader
from spallbench.errors import InputError
from spallbench.settings import DataSettings

CHECKSUMS = Path(__file__).parent / "checksums"


class Download(NamedTuple):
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


def fetch(downloads: Sequence[Download], base_url: str, root: Path, progress_bar: bool) -> None:
    """A file appears in `root` only when it is whole and right."""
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
            cause = (
                f"the download failed ({error})"
                if isinstance(error, RequestException)
                else "what arrived has the wrong checksum, and was discarded"
            )
            raise InputError(
                f"{download.name}: {cause}. Run the command again, or try --mirror URL; "
                "the files that are complete are kept."
            ) from error
