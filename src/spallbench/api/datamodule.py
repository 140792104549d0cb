"""`BearingDataModule`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from spallbench.api.arrays import array_set
from spallbench.api.host import ConfigDirs, as_a_guest, as_overrides, checked_overrides
from spallbench.building import build
from spallbench.composing import compose_settings
from spallbench.datamodule.windows import WindowDataModule
from spallbench.datasets.readers.arrays import Arrays, ArraySet
from spallbench.dsp.kinematics import FaultOrders
from spallbench.errors import InputError, suggest
from spallbench.runs.preparation import prepare
from spallbench.settings import Settings
from spallbench.splits.by_rig import RigSplit
from spallbench.splits.planning import plan_folds
from spallbench.splits.spans import ROLES
from spallbench.tasks.data import Prepared
from spallbench.tasks.task import task_of

_USUAL_WINDOW, _LONGEST_ROW_AS_WINDOW = 1024, 8192
_WORDS = {"model.window": "window", "split.fold": "fold", "split.folds": "folds", "data.": ""}
_WORDS |= {"+data.": "", "data=": "", "data.root=DIR": "root=DIR"}


class BearingDataModule(WindowDataModule):
    """A data set under a protocol, as a `LightningDataModule` of one audited fold.

    Its loaders yield batches that unpack as `windows, labels`. Training windows are drawn anew
    in each epoch.

    Parameters
    ----------
    data : a data set's name, as for `data=`; `folder` for your own recordings.
    split : a protocol's name. By default the data set's own, which is mostly `time`.
    window : in samples. By default 1024, or under `life` a whole snapshot.
    batch_size : in windows. By default the data set's.
    fold : which of the protocol's folds, counted from 0; `n_folds` says how many there are.
    seed : of the windows' positions and of the noise.
    overrides : any other settings, as on the command line.
    config_dir : a folder with your own options.
    settings : any `data.` setting without that prefix, such as `root=` or `channels=`.

    Examples
    --------
    >>> data = BearingDataModule("synthetic", split="bearing", window=2048, fold=1)
    >>> X, y, meta = data.arrays("test")
    >>> X.shape[1:]
    (1, 2048)
    """

    def __init__(
        self,
        data: str = "synthetic",
        split: str | None = None,
        window: int | None = None,
        batch_size: int | None = None,
        fold: int | None = None,
        seed: int = 0,
        *,
        overrides: Sequence[str] = (),
        config_dir: ConfigDirs = None,
        **settings: Any,
    ) -> None:
        given, self.config_dir = settings.pop("_arrays", None), config_dir
        settings |= {} if batch_size is None else {"batch_size": batch_size}
        words = [f"data={data}", *([f"split={split}"] if split else []), f"seed={seed}"]
        words += as_overrides({f"data.{key}": value for key, value in settings.items()})
        words += checked_overrides(overrides) + ([f"model.window={window}"] if window else [])
        words += [] if fold is None else [f"split.fold={fold}"]
        self.overrides, self.array_set = words, given
        with as_a_guest(config_dir, _WORDS, words):
            composed = compose_settings([*words, "trainer.enable_progress_bar=false"])
            if not build(
                "split", composed.split, train_ratio=0.5, val_ratio=0.5
            ).trains_on_every_class:
                composed = compose_settings(
                    ["model=rms", *words, "trainer.enable_progress_bar=false"]
                )
            prepared = self._prepare(composed)
        self.settings, self.fold_plan = prepared.settings, prepared.folds[0]
        self.n_folds, self.audit = len(prepared.folds), self.fold_plan.audit
        catalog, spans = prepared.catalog, self.fold_plan.spans
        with as_a_guest(config_dir, _WORDS):
            options = task_of(self.settings).datamodule_options(self.settings, catalog, spans)
            super().__init__(catalog, spans, **options)

    @classmethod
    def from_arrays(
        cls,
        X: Any,
        y: Any,
        meta: Any = None,
        *,
        fs: float | None = None,
        bearing: Any = None,
        condition: Any = None,
        rpm: Any = None,
        orders: Any = None,
        test: Sequence[Any] | None = None,
        split: str = "time",
        window: int | None = None,
        **options: Any,
    ) -> Self:
        """A data module of windows or recordings that are in memory. Nothing is filtered.

        Parameters
        ----------
        X : (n, samples), (n, channels, samples), or a list of recordings of any lengths.
        y : a class's name or number for each row.
        meta : a data frame with any of the columns that `arrays` returns.
        fs : the sampling rate in Hz, unless `meta` has it.
        bearing, condition, rpm : one value, or one for each row. `split="bearing"` and
            `split="condition"` need the first two.
        orders : the bearing's type, such as 6205, or its fault orders as a dict.
        test : `(X, y)` of a test set of your own, in place of `split`.
        split : under `time`, rows that are too short to cut are taken to be in time order.
        window : by default a whole row, or 1024 samples of rows longer than 8192.
        options : `batch_size`, `fold`, `seed` and the rest, as for the constructor.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(60, 512))
        >>> BearingDataModule.from_arrays(X, np.arange(60) % 2, fs=12_000).classes
        ['0', '1']
        """
        stated = {"fs": fs, "bearing": bearing, "condition": condition, "rpm": rpm}
        with as_a_guest(words={"--orders": "orders"}):
            arrays = array_set([(X, y, meta), *([test] if test else [])], stated, orders)
        if split in ("life", "rig"):
            raise InputError(f"split={split} needs files. Save the arrays, and use data='folder'.")
        shortest = int(arrays.rows["length"].to_numpy().min())
        window = window or (shortest if shortest <= _LONGEST_ROW_AS_WINDOW else _USUAL_WINDOW)
        return cls("folder", split, window, _arrays=arrays, **options)

    def arrays(self, role: str = "train") -> tuple[np.ndarray, np.ndarray, pl.DataFrame]:
        """The windows of `train`, `val` or `test`, side by side and not scaled.

        Returns X of shape (n, channels, window), each window's index into `classes`, and a data
        frame with its `label`, `recording`, `bearing`, `condition`, `start` in seconds, `fs`, and
        the first channel's `rpm` and fault orders.
        """
        if role not in ROLES:
            raise InputError(f"There is no role {role}. {suggest(role, ROLES)}")
        windows = self._epochs.side_by_side() if role == "train" else self.windows_of(role)
        batch = (
            self._cut_for_test(True, windows)
            if role == "test"
            else self._cut(self._host, True, windows)
        )
        stated = ~pl.col("bearing").is_in(list(self.catalog.unstated_bearings))
        meta = self.catalog.signals.gather_every(len(self.catalog.samples))[windows.row].select(
            "label",
            "recording",
            pl.when(stated).then("bearing"),
            "condition",
            (pl.Series(windows.first) / pl.col("fs")).alias("start"),
            "fs",
            (60 * pl.col("shaft_hz")).alias("rpm"),
            *FaultOrders._fields,
        )
        return batch.signal.numpy(), self.labels(windows), meta

    def job_settings(self, settings: Settings) -> Settings:
        """A job's settings, made to read the arrays, if there are any, from its `output_dir`."""
        if not self.array_set:
            return settings
        settings = _of_arrays(settings, self.array_set)
        folder = Path(settings.output_dir).expanduser().resolve() / "arrays"
        if not (file := folder / f"{self.array_set.name()}.npz").exists():
            self.array_set.save(file)
        data = settings.data.model_copy(update={"root": str(folder), "file": file.name})
        return settings.model_copy(update={"data": data})

    def _prepare(self, settings: Settings) -> Prepared:
        if not self.array_set:
            return prepare(settings)
        settings, catalog = _of_arrays(settings, self.array_set), self.array_set.catalog()
        shares = settings.split.model_dump(include={"train_ratio", "val_ratio", "folds"})
        folds = plan_folds(build("split", settings.split, **shares), catalog, settings)
        return Prepared(settings, catalog, folds, {})


def datamodule_in(data: object) -> BearingDataModule | None:
    """The `data` argument if it is a data module, or None if it is a name."""
    if not isinstance(data, str | BearingDataModule | None):
        raise InputError("data must be a name or a BearingDataModule; see its from_arrays.")
    return data if isinstance(data, BearingDataModule) else None


def _of_arrays(settings: Settings, arrays: ArraySet) -> Settings:
    kind = type(settings.data)
    shared = {
        key: value for key, value in settings.data if key in kind.model_fields and key != "target"
    }
    shared |= {"_target_": f"{Arrays.__module__}.Arrays", "name": "arrays"}
    split = settings.split
    if arrays.rows["held_out"].sum():
        split = split.model_copy(
            update={"name": "given", "target": f"{RigSplit.__module__}.RigSplit"}
        )
    return settings.model_copy(update={"data": kind.model_validate(shared), "split": split})
