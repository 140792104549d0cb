"""The LightningDataModule: one fold's spans, cut into batches."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
import torch
from pytorch_lightning import LightningDataModule

from spallbench.datasets.catalog import Catalog
from spallbench.digests import seed_from
from spallbench.dsp.quality import constant_windows
from spallbench.errors import InputError
from spallbench.settings import Settings
from spallbench.splits.sizes import in_turns
from spallbench.splits.spans import ROLES, in_samples
from spallbench.windows.augmentation import augment
from spallbench.windows.batches import Batch, Batches
from spallbench.windows.epochs import Epochs, Feed
from spallbench.windows.noise import add_noise, noise_at
from spallbench.windows.placement import Windows, on_grid
from spallbench.windows.store import Store, fits_on

# Batches that Lightning gets as one. Its work for each takes as long as a small network's step.
_TRAINED_TOGETHER, _SCORED_TOGETHER = 8, 4
_MOST_SAMPLES_TOGETHER = 1 << 21


class WindowDataModule(LightningDataModule):
    """Holds positions only and cuts each batch from the catalog, so overlap costs no memory."""

    def __init__(self, catalog: Catalog, spans: pl.DataFrame, settings: Settings) -> None:
        super().__init__()
        self.catalog, self.settings = catalog, settings
        self.fold: int = spans["fold"][0]
        self.feed: Feed = "labelled"
        self.length = length = settings.model.window
        stretches = in_samples(spans, catalog).sort("index", "first")
        self._epochs = Epochs(catalog, stretches.filter(role="train"), settings)
        # Many labelled validation windows would defeat a study of few labels.
        self.val = self._epochs.with_labels_left(
            on_grid(stretches.filter(role="val"), length, length)
        )
        self.test = on_grid(stretches.filter(role="test"), length, length)

        self._host = self._store = Store.on_host(catalog, length)
        self._device = torch.device("cpu")
        self._digests = catalog.signals["digest"].to_numpy().reshape(-1, len(catalog.samples))

    def setup(self, stage: str) -> None:
        assert self.trainer
        # Augmented there either way, so that a fit does not depend on the free memory.
        if (device := self.trainer.strategy.root_device).type == "cuda":
            self._device = device
            if fits_on(device, self.catalog):
                self.keep_on(device)

    def keep_on(self, device: torch.device) -> None:
        """From now on, training and validation batches are cut and augmented there."""
        self._store, self._device = Store.on_device(self.catalog, self.length, device), device

    def teardown(self, stage: str) -> None:
        self._store, self._device = self._host, torch.device("cpu")

    def training_windows(self, epoch: int) -> Windows:
        return self._epochs.shuffled(epoch, self.feed)

    def labels(self, windows: Windows) -> np.ndarray:
        return self._host.class_index[windows.row]

    def counts(self) -> dict[str, np.ndarray]:
        """Windows per class in each role; for training, the distinct ones of an epoch."""
        by_role = zip(ROLES, (self._epochs.distinct(), self.val, self.test), strict=True)
        return {role: self._per_class(windows) for role, windows in by_role}

    def epoch_counts(self) -> np.ndarray:
        """Labelled windows per class in an epoch, after any rebalancing."""
        return self._per_class(self._epochs.shuffled(0, "once"))

    def examples(self) -> Batch:
        """The first validation window of each class."""
        first = np.unique(self.labels(self.val), return_index=True)[1]
        return self._cut(self._host, self.val.take(first))

    def validation_sample(self, most: int) -> Batch:
        """Validation windows, evenly spread."""
        spread = np.unique(np.linspace(0, len(self.val.row) - 1, most).astype(int))
        return self._cut(self._host, self.val.take(spread))

    def test_batch(self, numbers: list[int]) -> Batch:
        return self._cut_for_test(self.test.take(np.array(numbers)))

    def training_shaft_hz(self) -> float:
        """The median over the training recordings, at the first channel; NaN if any lacks it."""
        rows = self._epochs.stretches["index"].to_numpy()
        return float(np.median(self._host.kinematics[rows, 0, 0]))

    def train_dataloader(self) -> Batches:
        """One epoch's batches. The Trainer must ask again for each epoch."""
        epoch, store = self.trainer.current_epoch if self.trainer else 0, self._store
        chance = torch.Generator(self._device)
        chance.manual_seed(seed_from("augmentation", self.settings.seed, epoch))
        gain, snr_db = self.settings.data.gain, self.settings.noise.train_snr_db
        labelled = self.feed in ("labelled", "once")

        def augmented(windows: Windows) -> Batch:
            batch = self._cut(store, windows, labelled)
            signal = batch.signal.to(chance.device, non_blocking=True)
            return batch._replace(signal=augment(signal, gain, snr_db, chance))

        return self._batches(store.near(self.training_windows(epoch)), augmented, _TRAINED_TOGETHER)

    def training_sample(self, most: int) -> Batches:
        """Labelled windows of the first epoch, without augmentation. The classes take turns."""
        windows = self._epochs.shuffled(0, "once")
        order = in_turns(self.labels(windows))
        return self._batches(windows.take(order[:most]), partial(self._cut, self._host), 1)

    def val_dataloader(self) -> Batches:
        cut = partial(self._cut, self._store)
        return self._batches(self._store.near(self.val), cut, _SCORED_TOGETHER)

    def predict_dataloader(self) -> Batches:
        return self._batches(self.test, self._cut_for_test, _SCORED_TOGETHER)

    def shuffled_test_batches(self) -> Batches:
        """For AdaBN. In their own order, each batch would hold one class."""
        order = self._epochs.generator("adaptation", 0).permutation(len(self.test.row))
        return self._batches(self.test.take(order), self._cut_for_test, 1)

    def _per_class(self, windows: Windows) -> np.ndarray:
        return np.bincount(self.labels(windows), minlength=len(self.catalog.classes))

    def _cut(self, store: Store, windows: Windows, labelled: bool = True) -> Batch:
        batch = store.cut(windows, labelled)
        if (
            self.settings.model.needs_variation
            and (flat := constant_windows(batch.signal.numpy())).size
        ):
            recording = self.catalog.recordings.row(int(windows.row[flat[0]]), named=True)
            raise InputError(
                f"The window at {windows.first[flat[0]] / recording['fs']:.3f} s of "
                f"{recording['recording']} is constant, as from a dead sensor, so this model has "
                "no input for it. Cut that stretch out of the recording."
            )
        return batch

    def _cut_for_test(self, windows: Windows) -> Batch:
        """On the host, so that every device meets the same noise."""
        batch, snr_db = self._cut(self._host, windows, False), self.settings.noise.snr_db
        if snr_db is None:
            return batch
        noise = [
            [noise_at(self.settings.seed, signal, int(first), self.length) for signal in signals]
            for signals, first in zip(self._digests[windows.row], windows.first, strict=True)
        ]
        return batch._replace(
            signal=add_noise(batch.signal, torch.from_numpy(np.array(noise)), snr_db)
        )

    def _batches(
        self, windows: Windows, make: Callable[[Windows], Batch], together: int
    ) -> Batches:
        size = self.settings.data.batch_size
        room = _MOST_SAMPLES_TOGETHER // (size * len(self.catalog.samples) * self.length)
        return Batches(windows, size, max(min(together, room), 1), make)
