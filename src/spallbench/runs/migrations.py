"""Runs that were stored by release 8e8f1d0, which read data and named layers by other rules.

Exporting a run needs its very windows again, so its data are read as they were then.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.datasets.labels import faults_named_in
from spallbench.datasets.reader import Fault, Recording, Signals
from spallbench.datasets.readers.folder import Folder
from spallbench.settings import DataSettings, Settings
from spallbench.store.folder import StoredRun

_PART_WORDS = {
    "inner": r"inner|ir|内圈",
    "outer": r"outer|or|外圈",
    "ball": r"ball|roller|rolling|b(?=0\d)|滚动体",
    "cage": r"cage|保持架",
}


class FirstReleaseFolder(Folder):
    """Reads a user's folder by the first release's rules.

    The user's rate could overrule a header, and part of a label was enough.
    """

    def read(self, recording: Recording, channels: Sequence[str]) -> Signals:
        signals = super().read(recording, channels)
        near = self.fs and signals.fs and abs(self.fs / signals.fs - 1) <= 0.02
        fs = recording.fs or (self.fs if near else signals.fs)
        return signals._replace(fs=fs, note=None)

    def _faults(self, label: str) -> tuple[Fault, ...] | None:
        def names(words: str) -> bool:
            endings = r"(race|ring)?(fault|defect|damage)?"
            return re.search(rf"(?<![a-z])({words}){endings}(?![a-z])", text) is not None

        text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower()
        text = re.sub(r"(ball|roller|rolling)[ _-]?bearing|no\.?\d", " ", text)
        faults = tuple(Fault(part) for part, words in _PART_WORDS.items() if names(words))
        if names(r"not?|non|不") or not (faults or names("healthy|normal|baseline|good|ok|正常")):
            return None
        return faults


def named_as_today(weights: dict[str, np.ndarray], names: Collection[str]) -> dict[str, np.ndarray]:
    """The first release's weights under today's `names`.

    The networks' layers have moved under `features` and `head`, and kept their order.
    """
    kept = {name: value for name, value in weights.items() if "examples." in name}
    moved = [name for name in weights if name not in kept]
    if len(moved) != len(names) or set(moved) == set(names):
        return weights
    return {new: weights[old] for new, old in zip(names, moved, strict=True)} | kept


def is_of_first_release(run: StoredRun) -> bool:
    """Whether a finished run was stored by the first release."""
    return "roles" not in run.result["folds"][0]


def as_first_read(settings: Settings) -> Settings:
    """The settings, changed so that their data are read as the first release read them."""
    split = settings.split
    test_data = split.test_data and _as_first_read(split.test_data)
    changes = {"split": split.model_copy(update={"test_data": test_data})}
    return settings.model_copy(update={"data": _as_first_read(settings.data), **changes})


def without_guessed_faults(catalog: Catalog, settings: Settings) -> Catalog:
    """The catalog without the faults that the first release guessed from part of a label.

    A new bundle must not call `unbalance_normal_load` healthy.
    """
    if settings.data.target != _name(Folder) or settings.data.label != ["label"]:
        return catalog
    guessed = [name for name in catalog.classes if faults_named_in(name) is None]
    faults = pl.when(~pl.col("label").is_in(guessed)).then("faults")
    return replace(catalog, signals=catalog.signals.with_columns(faults))


def _as_first_read(data: DataSettings) -> DataSettings:
    if data.target != _name(Folder):
        return data
    orders = (data.model_extra or {}).get("orders")
    if isinstance(orders, str):  # a bearing's maker was ignored
        orders = re.sub(r"^\s*[A-Za-z]{3,} ?(?=\d{4})", "", orders)
    return data.model_copy(update={"target": _name(FirstReleaseFolder), "orders": orders})


def _name(reader: type) -> str:
    return f"{reader.__module__}.{reader.__name__}"
