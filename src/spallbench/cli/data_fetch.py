"""`spallbench data fetch`."""

import sys
from argparse import Namespace

from spallbench.building import build
from spallbench.composing import compose_settings
from spallbench.datasets.fetching import check_unpackers, fetch, plan_downloads
from spallbench.datasets.locations import data_root
from spallbench.datasets.reader import Reader
from spallbench.datasets.readers import library
from spallbench.errors import InputError


def run(options: Namespace) -> int:
    """Downloads what a data set lacks, once the user has agreed. Returns the exit status."""
    data = compose_settings(options.task).data
    reader: Reader = build("data", data)
    if reader.base_url:
        root = data_root(reader.folder, data.root)
        if downloads := plan_downloads(reader, data, root):
            size = sum(download.size for download in downloads) / 1e6
            base_url = options.mirror or reader.base_url
            offer = f"{len(downloads)} files, {size:,.1f} MB, from {base_url} into {root}"
            _confirm(f"{offer}\nTerms: {reader.about.terms}", options.yes)
            fetch(downloads, base_url, root, progress_bar=sys.stderr.isatty())
    elif reader.library_name:
        if options.mirror:
            raise InputError(
                f"data={data.name} comes through bearing-datasets and has no --mirror."
            )
        root = data_root(library.Library.folder, data.root)
        about = library.about(reader.library_name)
        if not (root / reader.library_name).exists():
            check_unpackers(data.name, library.archive_names(reader.library_name))
            _confirm(f"{about.title}, into {root}\nTerms: {about.terms}", options.yes)
        root = library.build(reader.library_name, root)
    else:
        raise InputError(f"data={data.name} has nothing to download.")
    print(f"data={data.name} is complete in {root}")
    return 0


def _confirm(offer: str, yes: bool) -> None:
    """A script has asked by running the command; a person is asked once more."""
    print(f"To download: {offer}", flush=True)
    if (
        not yes
        and sys.stdin.isatty()
        and input("Go on? [y/N] ").strip().lower() not in ("y", "yes")
    ):
        raise InputError("Nothing was downloaded.")
