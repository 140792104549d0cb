from collections import Counter

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from layouts import write_mfpt, write_noise
from spallbench.building import build
from spallbench.errors import Declined, InputError
from spallbench.runs.job import run_job
from spallbench.splits.planning import plan_folds
from spallbench.splits.spans import in_samples
from spallbench.tasks.task import task_of
from support import TINY, catalog_for, counting_catalog, settings_for

CWRU = ["data.simulated=true", "data.simulation.seconds=1", "model.window=512"]


def plan(*overrides, catalog=None):
    chosen = settings_for(*overrides)
    shares = chosen.split.model_dump(include={"train_ratio", "val_ratio", "folds"})
    catalog = catalog or catalog_for(*overrides)
    return chosen, catalog, plan_folds(build("split", chosen.split, **shares), catalog, chosen)


def values(fold, catalog, role, column):
    return set(in_samples(fold.spans, catalog).filter(role=role)[column])


@pytest.mark.parametrize("protocol", ["time", "condition", "bearing", "rig"])
@settings(max_examples=20)
@given(
    lengths=st.lists(st.integers(3000, 6000), min_size=8, max_size=8),
    window=st.integers(2, 300),
    step=st.just("null") | st.integers(5, 400),
    ratio=st.floats(0.05, 0.95),
    val_ratio=st.floats(0.05, 0.6),
    folds=st.sampled_from(["null", "null", 2, 4]),
    size=st.just("null") | st.integers(2, 8),
)
def test_no_protocol_but_random_ever_shares_a_sample(
    protocol, lengths, window, step, ratio, val_ratio, folds, size
):
    task = [f"split={protocol}", f"model.window={window}", f"data.step={step}"]
    task += [f"split.train_ratio={ratio}", f"split.val_ratio={val_ratio}"]
    task += [f"split.train_size={size}", f"split.test_size={size}"]
    task += ["split.test_data=synthetic"] if protocol == "rig" else [f"split.folds={folds}"]
    try:
        chosen, catalog, planned = plan(*task, catalog=counting_catalog(lengths, bearings=4))
    except InputError as error:
        assert "too short" in str(error) or "to train on" in str(error)
        reject()
    for fold in planned:
        # A sample's value is its position, so the batches show what each role really gets.
        windows = task_of(chosen).datamodule(chosen, catalog, fold.spans)
        loaders = windows.train_dataloader(), windows.val_dataloader(), windows.predict_dataloader()
        seen = torch.cat([torch.cat([b.signal for b in loader]).unique() for loader in loaders])
        assert len(seen) == len(seen.unique())


@pytest.mark.parametrize("protocol", ["time", "random"])
def test_k_fold_tests_every_sample_exactly_once(protocol):
    task = [f"split={protocol}", "split.folds=5", "model.window=100"]
    _, catalog, folds = plan(*task, catalog=counting_catalog([10_000, 20_000]))
    tested = Counter()
    for fold in folds:
        rows = in_samples(fold.spans, catalog).filter(role="test").iter_rows(named=True)
        own = [row["offset"] + n for row in rows for n in range(row["first"], row["end"])]
        assert len(own) == 6000 and fold.audit.shared_sample_fraction == 0
        tested.update(own)
    assert tested == Counter(range(30_000))


def test_each_load_is_held_out_and_another_validates():
    _, catalog, folds = plan("data=cwru", *CWRU, "split=condition")
    assert [fold.held_out["conditions"] for fold in folds] == [["0hp"], ["1hp"], ["2hp"], ["3hp"]]
    for fold in folds:
        train, val = (values(fold, catalog, role, "condition") for role in ("train", "val"))
        assert (len(train), len(val), train & val) == (2, 1, set())
        assert fold.audit == (0, 0, 0, 10)


def test_cwru_bearings_holds_out_one_size_at_a_time_and_validates_by_time():
    _, catalog, folds = plan("data=cwru_bearings", *CWRU, "split=bearing")
    for fold, size in zip(folds, ("0.007", "0.014", "0.021"), strict=True):
        assert [name[-5:] for name in fold.held_out["bearings"]] == [size] * 6
        assert fold.audit.shared_bearings == fold.audit.shared_recordings == 0
        assert values(fold, catalog, "val", "recording") == values(
            fold, catalog, "train", "recording"
        )


def test_bearings_are_dealt_out_so_that_each_fold_has_each_class():
    _, catalog, folds = plan(
        "data=cwru_bearings", *CWRU, "split=bearing", "data.bearing_group=null"
    )
    held_out = [name for fold in folds for name in fold.held_out["bearings"]]
    assert len(folds) == 5 and len(held_out) == len(set(held_out)) == 18
    for fold in folds:
        assert len(values(fold, catalog, "test", "label")) == 3
        assert not values(fold, catalog, "val", "bearing") & values(
            fold, catalog, "train", "bearing"
        )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["data=cwru", "split=bearing"], "two or more bearings"),
        (["data=cwru4", "split=bearing"], r"have one: healthy\..*classes=\[inner,ball,outer\]"),
        (["data=cwru", "split=condition", "data.select.load=0"], "at least 2 conditions"),
        (["data=xjtu", "split=condition"], "Fold 0 of split=condition has no healthy"),
        (["data=cwru_bearings", "split=bearing", "data.bearing_group=load"], "exactly one"),
        (["data=cwru", "split.train_size=9"], "one for each class"),
        (["data=cwru", "split.test_size=100000"], "at most the 280 windows"),
    ],
)
def test_what_the_data_cannot_support_is_declined_with_the_reason(overrides, message):
    with pytest.raises(Declined, match=message):
        plan(*CWRU, *overrides)


@pytest.mark.parametrize("protocol", ["time", "random", "condition"])
def test_fixed_sizes_are_met_and_stratified(protocol):
    task = ["data=cwru4", *CWRU, f"split={protocol}", "split.train_size=42", "split.test_size=80"]
    chosen, catalog, folds = plan(*task)
    windows = task_of(chosen).datamodule(chosen, catalog, folds[0].spans)
    counts = windows.counts()
    assert sorted(counts["train"]) == [10, 10, 11, 11]
    assert counts["test"].tolist() == [20] * 4 and counts["val"].sum() == 6
    used = {pair for epoch in (0, 1) for pair in zip(*windows.training_windows(epoch), strict=True)}
    assert len(used) == 42


def test_a_rare_class_gives_what_it_has_and_the_total_holds():
    task = ["model.window=100", "split.test_size=50"]
    chosen, catalog, (fold,) = plan(*task, catalog=counting_catalog([3000, 30_000]))
    assert task_of(chosen).datamodule(chosen, catalog, fold.spans).counts()["test"].tolist() == [
        9,
        41,
    ]


@pytest.mark.parametrize("protocol", ["time", "bearing"])
def test_a_cut_and_scaled_copy_under_another_name_stops_the_job(tmp_path, protocol):
    task = write_noise(tmp_path, "a/1.npy", "a/2.npy", "b/3.npy", "b/4.npy")
    np.save(tmp_path / "a/2.npy", (1.0154 * np.load(tmp_path / "a/1.npy")[5000:]).round(3))
    task += ["data.pattern='{label}/{bearing}'", "model.window=256"]
    with pytest.raises(InputError, match=r"more than one role.*a/1\.npy, a/2\.npy"):
        plan(*task, f"split={protocol}")
    assert plan(*task, "split=random")[2][0].audit.shared_sample_fraction > 0.1


@pytest.fixture
def job(tmp_path):
    return lambda *more: run_job(settings_for(*TINY, f"output_dir={tmp_path}/out", *more))


def test_a_job_reports_each_fold_and_their_mean_and_one_fold_reuses_its_fit(job):
    run = job("split=bearing")
    scores = [fold["metrics"]["balanced_accuracy"] for fold in run.result["folds"]]
    assert len(scores) == 3
    assert run.result["metrics"]["balanced_accuracy"] == pytest.approx(np.mean(scores))
    table = pl.read_parquet(run.folder / "predictions.parquet")
    assert table.height == run.result["windows"]["test"] == 36 * (24_000 // 2048)
    (alone,) = job("split=bearing", "split.fold=1").result["folds"]
    assert alone["fit_reused"] and alone["metrics"] == run.result["folds"][1]["metrics"]
    with pytest.raises(InputError, match="Choose from: 0, 1, 2"):
        job("split=bearing", "split.fold=3")


def test_another_rig_is_labelled_by_part_resampled_and_shares_nothing(job, tmp_path):
    write_mfpt(tmp_path / "mfpt")
    task = ["data.select.fault=[inner,outer,ball]", "data.label=[fault,specimen]", "split=rig"]
    run = job(*task, "split.test_data=mfpt", f"+split.test_settings.root={tmp_path}/mfpt")
    result = run.result
    assert (result["classes"], result["unscored_classes"]) == (
        ["ball", "inner", "outer"],
        ["healthy"],
    )
    assert set(result["audit"].values()) == {0} and result["test_data"] == "mfpt"
    table = pl.read_parquet(run.folder / "predictions.parquet")
    assert table.height == 2 * (12_000 // 2048)
    assert result["metrics"]["accuracy"] == (table["label"] == table["predicted"]).mean()


def test_a_simulated_training_set_simulates_its_partner_and_one_rig_is_not_two(job):
    task = ["data=cwru4", *CWRU[:2], "model.window=1024", "split=rig"]
    assert job(*task, "split.test_data=mfpt").result["classes"] == [
        "healthy",
        "ball",
        "inner",
        "outer",
    ]
    with pytest.raises(Declined, match="one rig"):
        job(*task, "split.test_data=cwru_bearings")


def test_labels_that_name_no_part_cannot_cross_rigs(job, tmp_path):
    task = write_noise(tmp_path / "rig", "x/1.npy", "y/1.npy")
    with pytest.raises(Declined, match="labels x, y name none"):
        job(*task, "split=rig", "split.test_data=synthetic")


def test_real_cwru_shows_the_gap_between_seen_and_unseen_bearings(real_cwru, tmp_path):
    task = [
        *real_cwru,
        "data=cwru_bearings",
        "model=wdcnn",
        "logger=none",
        f"output_dir={tmp_path}",
    ]
    seen, unseen = (
        run_job(settings_for(*task, f"split={s}")).result for s in ("random", "bearing")
    )
    assert seen["metrics"]["balanced_accuracy"] > 0.985
    assert unseen["metrics"]["balanced_accuracy"] < 0.7
    assert (seen["audit"]["shared_bearings"], unseen["audit"]["shared_bearings"]) == (18, 0)
