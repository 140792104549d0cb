from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from spallbench.errors import InputError
from spallbench.splits.by_time import TimeSplit
from spallbench.splits.spans import WindowSpec
from spallbench.tasks.task import task_of
from support import counting_catalog, settings_for, windows_for

CATALOG = counting_catalog([40_000, 20_000, 40_000, 20_000])


def module(*overrides, catalog=CATALOG):
    settings = settings_for("model.window=100", *overrides)
    spans = TimeSplit(0.7, 0.15).split(catalog, WindowSpec(100), 0)
    return task_of(settings).datamodule(settings, catalog, spans)


def samples_shown(windows, mode, epochs=5):
    return {
        int(sample)
        for epoch in range(epochs)
        for row, first in zip(*windows.training_windows(epoch, mode), strict=True)
        for sample in CATALOG.recordings["offset"][int(row)] + first + np.arange(100)
    }


def test_hidden_labels_stay_hidden_in_every_epoch_and_pre_training_still_sees_their_windows():
    whole, few = module("data.step=100"), module("data.label_fraction=0.05")
    assert few.counts()["train"].tolist() == np.round(0.05 * whole.counts()["train"]).tolist()
    assert few.counts()["val"].tolist() == [4, 2] and few.counts()["test"].tolist() == [240, 120]
    labelled, unlabelled = samples_shown(few, "labelled"), samples_shown(few, "unlabelled")
    assert len(labelled) == 100 * few.counts()["train"].sum()
    assert len(unlabelled) > 15 * len(labelled)
    assert all(batch.label is None for batch in few.train_dataloader("unlabelled"))
    held_out = np.concatenate(
        [b.signal.ravel() for b in (*whole.val_dataloader(), *few.predict_dataloader())]
    )
    assert not unlabelled & set(held_out.astype(int))
    assert labelled < samples_shown(module("data.label_fraction=0.2"), "labelled")


def test_pre_training_windows_do_not_depend_on_the_labels():
    swapped = replace(CATALOG, signals=CATALOG.signals.with_columns(label=pl.Series([*"abbb"])))
    assert samples_shown(module(catalog=swapped), "unlabelled") == samples_shown(
        module(), "unlabelled"
    )


@pytest.mark.parametrize(
    ("method", "expected"),
    [("null", [32, 32, 256, 32]), ("oversample", [256] * 4), ("undersample", [32] * 4)],
)
def test_imbalance_favours_the_healthy_class_and_rebalancing_adds_no_window(method, expected):
    task = ["data.classes=[inner,outer,healthy,ball]", "data.windows_per_class=256"]
    windows = windows_for(*task, "data.imbalance=8", f"data.rebalance={method}")
    assert windows.counts()["train"].tolist() == [32, 32, 256, 32]
    assert windows.summary().class_counts == expected
    seen = {
        pair for epoch in range(4) for pair in zip(*windows.training_windows(epoch), strict=True)
    }
    assert sum(windows.catalog.recordings["label"][int(row)] == "ball" for row, _ in seen) == 32
    assert windows.counts()["test"].tolist() == [27] * 4
    unlabelled = windows.training_windows(0, "unlabelled")
    assert np.bincount(windows.labels(unlabelled)).tolist() == [64, 64, 512, 64]


@pytest.mark.parametrize("scarcity", ["data.label_fraction=0.05", "data.imbalance=10"])
def test_overlapping_windows_would_undo_scarcity_and_are_refused(scarcity):
    with pytest.raises(InputError, match="windows overlap"):
        module(scarcity, "data.step=28")


def test_an_imbalance_that_empties_a_class_is_refused():
    with pytest.raises(InputError, match="no window beside the 256"):
        module("data.imbalance=1000")
