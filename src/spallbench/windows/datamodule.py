"""The LightningDataModule: one fold's spans, cut into batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from numpy.lib.stride_tricks import sliding_window_view
from pytorch_lightning import LightningDataModule

from spallbench.datasets.catalog import Catalog
from spallbench.dsp.flatness import constant_windows
from spallbench.dsp.kinematics import FaultOrders
from spallbench.errors import InputError
from spallbench.settings import Settings
from spallbench.splits.spans import ROLES, in_samples
from spallbench.windows.augmentation import augment
from spallbench.windows.epochs import Epochs, Feed
from spallbench.windows.noise import add_noise, noise_at
from spallbench.windows.placement import Windows, on_grid


class Batch(NamedTuple):
    signal: torch.Tensor  # (batch, channels, window)
    label: torch.Tensor | None  # withheld for test windows
    shaft_hz: torch.Tensor  # (batch, channels); NaN where unknown
    orders: torch.Tensor  # (batch, channels, 4), as in FaultOrders; NaN where unknown


@dataclass(frozen=True)
class Batches:
    windows: Windows
    size: int
    make: Callable[[Windows], Batch]

    def __len__(self) -> int:
        # BatchNorm cannot train on one window, so a lone last one joins the batch before it.
        return max(1, -(-(len(self.windows.row) - 1) // self.size))

    def __iter__(self) -> Iterator[Batch]:
        starts = [index * self.size for index in range(len(self))]
        for start, stop in zip(starts, [*starts[1:], None], strict=True):
            yield self.make(self.windows.take(slice(start, stop)))


class WindowDataModule(LightningDataModule):
    """Holds positions only and cuts each batch from the catalog, so overlap costs no memory."""

    def __init__(self, catalog: Catalog, spans: pl.DataFrame, settings: Settings) -> None:
        super().__init__()
        self.catalog, self.settings = catalog, settings
        self.fold: int = spans["fold"][0]
        self.feed: Feed = "labelled"
        self.length = settings.model.window
        length, stretches = settings.model.window, in_samples(spans, catalog).sort("index", "first")
        self._epochs = Epochs(catalog, stretches.filter(role="train"), settings)
        # Many labelled validation windows would defeat a study of few labels.
        self.val = self._epochs.with_labels_left(
            on_grid(stretches.filter(role="val"), length, length)
        )
        self.test = on_grid(stretches.filter(role="test"), length, length)

        self._view = sliding_window_view(catalog.samples, length, axis=1).swapaxes(0, 1)
        self._offset = catalog.recordings["offset"].to_numpy()
        self._class_index = catalog.recordings["class_index"].to_numpy()
        shape = (catalog.recordings.height, len(catalog.samples))
        kinematics = catalog.signals.select("shaft_hz", *FaultOrders._fields).to_numpy()
        self._kinematics = kinematics.astype(np.float32).reshape(*shape, -1)
        self._digests = catalog.signals["digest"].to_numpy().reshape(shape)

    def training_windows(self, epoch: int) -> Windows:
        return self._epochs.shuffled(epoch, self.feed)

    def labels(self, windows: Windows) -> np.ndarray:
        return self._class_index[windows.row]

    def counts(self) -> dict[str, np.ndarray]:
        """Windows per class in each role; for training, the distinct ones of an epoch."""
        by_role = zip(ROLES, (self._epochs.distinct(), self.val, self.test), strict=True)
        return {role: self._per_class(windows) for role, windows in by_role}

    def epoch_counts(self) -> np.ndarray:
        """Labelled windows per class in an epoch, after any rebalancing."""
        return self._per_class(self._epochs.shuffled(0, "once"))

    def examples(self) -> Batch:
        """The first validation window of each class."""
        first = self.val.take(np.unique(self.labels(self.val), return_index=True)[1])
        return self._batches(first, self._cut).make(first)

    def test_batch(self, numbers: list[int]) -> Batch:
        chosen = self.test.take(np.array(numbers))
        return self._batches(chosen, self._cut_with_test_noise, labelled=False).make(chosen)

    def training_shaft_hz(self) -> float:
        """The median over the training recordings, at the first channel; NaN if any lacks it."""
        return float(np.median(self._kinematics[self._epochs.stretches["index"].to_numpy(), 0, 0]))

    def train_dataloader(self) -> Batches:
        """One epoch's batches. The Trainer must ask again for each epoch."""
        epoch = self.trainer.current_epoch if self.trainer else 0
        chance = self._epochs.generator("augmentation", epoch)
        gain, snr_db = self.settings.data.gain, self.settings.noise.train_snr_db
        return self._batches(
            self.training_windows(epoch),
            lambda windows: augment(self._cut(windows), gain, snr_db, chance),
            labelled=self.feed in ("labelled", "once"),
        )

    def training_sample(self, most: int) -> Batches:
        """Labelled windows of the first epoch, without augmentation. The classes take turns."""
        windows = self._epochs.shuffled(0, "once")
        turn = pl.DataFrame({"class": self.labels(windows)}).select(
            pl.int_range(pl.len()).over("class")
        )
        order = np.argsort(turn.to_series().to_numpy(), kind="stable")
        return self._batches(windows.take(order[:most]), self._cut)

    def val_dataloader(self) -> Batches:
        return self._batches(self.val, self._cut)

    def predict_dataloader(self) -> Batches:
        return self._batches(self.test, self._cut_with_test_noise, labelled=False)

    def shuffled_test_batches(self) -> Batches:
        """For AdaBN. In their own order, each batch would hold one class."""
        order = self._epochs.generator("adaptation", 0).permutation(len(self.test.row))
        return self._batches(self.test.take(order), self._cut_with_test_noise, labelled=False)

    def _per_class(self, windows: Windows) -> np.ndarray:
        return np.bincount(self.labels(windows), minlength=len(self.catalog.classes))

    def _cut(self, windows: Windows) -> np.ndarray:
        signals = np.ascontiguousarray(self._view[self._offset[windows.row] + windows.first])
        if self.settings.model.needs_variation and (flat := constant_windows(signals)).size:
            recording = self.catalog.recordings.row(int(windows.row[flat[0]]), named=True)
            raise InputError(
                f"The window at {windows.first[flat[0]] / recording['fs']:.3f} s of "
                f"{recording['recording']} is constant, as from a dead sensor, so this model has "
                "no input for it. Cut that stretch out of the recording."
            )
        return signals

    def _cut_with_test_noise(self, windows: Windows) -> np.ndarray:
        clean, snr_db = self._cut(windows), self.settings.noise.snr_db
        if snr_db is None:
            return clean
        noise = [
            [
                noise_at(self.settings.seed, signal, int(first), clean.shape[-1])
                for signal in signals
            ]
            for signals, first in zip(self._digests[windows.row], windows.first, strict=True)
        ]
        return add_noise(clean, np.array(noise), snr_db)

    def _batches(
        self, windows: Windows, cut: Callable[[Windows], np.ndarray], labelled: bool = True
    ) -> Batches:
        def make(part: Windows) -> Batch:
            kinematics = torch.from_numpy(self._kinematics[part.row])
            label = torch.from_numpy(self.labels(part)) if labelled else None
            return Batch(
                torch.from_numpy(cut(part)), label, kinematics[..., 0], kinematics[..., 1:]
            )

        return Batches(windows, self.settings.data.batch_size, make)
