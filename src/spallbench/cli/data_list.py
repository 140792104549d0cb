"""`spallbench data list`."""

from argparse import Namespace
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

import yaml
from hydra.utils import get_class

from spallbench.datasets.locations import data_home
from spallbench.datasets.reader import About, Reader
from spallbench.datasets.readers import library
from spallbench.datasets.walking import files_under
from spallbench.errors import InputError, suggest


def run(options: Namespace) -> int:
    """Prints the data sets, with their terms and places. Returns the exit status."""
    if options.task == ["data=library"]:
        for name in library.package().list_datasets():
            _describe(f"data=library data.name={name}", library.about(name), _built(name))
        return 0
    by_reader = _options_by_reader()
    known = [name for names in by_reader.values() for name in names]
    asked = [word.removeprefix("data=") for word in options.task] or known
    if unknown := [name for name in asked if name not in known]:
        raise InputError(f"data={unknown[0]} does not exist. {suggest(unknown[0], known)}")
    print(f"Data folder: {data_home()} (set SPALLBENCH_DATA to change it)\n")
    for target, names in by_reader.items():
        if set(names) & set(asked):
            reader: type[Reader] = get_class(target)
            folder = data_home() / reader.folder
            places = [folder, *_built(reader.library_name)]
            about = reader.about
            _describe(f"data={', '.join(names)}", about, places if about.terms else None)
    return 0


def _options_by_reader() -> dict[str, list[str]]:
    configs = {
        file.name.removesuffix(".yaml"): yaml.safe_load(file.read_bytes())
        for file in (files("spallbench.conf") / "data").iterdir()
        if file.name.endswith(".yaml")
    }
    by_reader = defaultdict(list)
    for name, config in sorted(configs.items()):
        while "_target_" not in config:
            config = configs[config["defaults"][0]]
        by_reader[config["_target_"]].append(name)
    return by_reader


def _built(name: str | None) -> list[Path]:
    return [data_home() / library.Library.folder / name] if name else []


def _describe(heading: str, about: About, places: list[Path] | None) -> None:
    facts = {"terms": about.terms, "cite": about.citation}
    if about.download_gb:
        facts["download"] = f"{about.download_gb:g} GB in all"
    if places is not None:
        held = {
            place: [f.stat().st_size for f in files_under(place) if f.exists()] for place in places
        }
        found = [f"{len(s):,} files, {sum(s) / 1e6:,.0f} MB in {p}" for p, s in held.items() if s]
        facts["on disk"] = "; ".join(found) or "nothing"
    print(f"{heading}: {about.title}")
    print("".join(f"  {key:10}{value}\n" for key, value in facts.items() if value))
