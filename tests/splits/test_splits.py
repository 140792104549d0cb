import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spallbench.errors import InputError
from spallbench.splits.at_random import RandomSplit
from spallbench.splits.audit import audit_fold
from spallbench.splits.by_time import TimeSplit
from spallbench.splits.planning import plan_folds
from spallbench.splits.spans import WindowSpec, in_samples
from support import counting_catalog, settings_for

LENGTHS = st.lists(st.integers(4000, 9000), min_size=2, max_size=4)
RATIOS = st.floats(0.3, 0.85)
RATES = st.sampled_from([12_000.0, 20_480.0, 48_828.125])


def samples(spans, catalog, *roles):
    rows = in_samples(spans, catalog).filter(pl.col("role").is_in(roles)).iter_rows(named=True)
    return {row["offset"] + n for row in rows for n in range(row["first"], row["end"])}


def hand_made(*rows):
    schema = ["recording", "start", "stop", "role"]
    return pl.DataFrame(list(rows), schema=schema, orient="row").with_columns(fold=0)


@given(LENGTHS, st.integers(2, 400), RATIOS, RATES)
def test_time_tests_on_exactly_the_end_and_shares_no_sample(lengths, window, ratio, fs):
    catalog, splitter = counting_catalog(lengths, fs), TimeSplit(ratio, 0.15)
    spans = splitter.split(catalog, WindowSpec(window), seed=0)
    train, val, test = (samples(spans, catalog, role) for role in ("train", "val", "test"))
    assert not (train & val or train & test or val & test)
    for row in in_samples(spans, catalog).filter(role="test").iter_rows(named=True):
        assert row["end"] == row["length"]
        assert row["first"] == pytest.approx(ratio * row["length"], abs=0.5)
    assert audit_fold(spans, catalog, splitter) == (0, len(lengths), (len(lengths) + 1) // 2, 2)


@given(LENGTHS, st.integers(20, 200), st.none() | st.integers(15, 300), RATIOS, RATES)
def test_the_audit_agrees_with_counting_samples(lengths, window, step, ratio, fs):
    catalog, splitter = counting_catalog(lengths, fs), RandomSplit(ratio, 0.15)
    spans = splitter.split(catalog, WindowSpec(window, step), seed=0)
    test, seen = samples(spans, catalog, "test"), samples(spans, catalog, "train", "val")
    fraction = audit_fold(spans, catalog, splitter).shared_sample_fraction
    assert fraction == len(test & seen) / len(test)
    assert fraction == 0 or step < window


def test_the_tutorials_random_split_leaks_nearly_everything():
    catalog, splitter = counting_catalog([50_000, 50_000]), RandomSplit(0.7, 0.15)
    spans = splitter.split(catalog, WindowSpec(864, 28), seed=0)
    assert audit_fold(spans, catalog, splitter).shared_sample_fraction > 0.99


def test_random_is_stratified_and_seeded():
    catalog, splitter = counting_catalog([10_000, 100_000]), RandomSplit(0.8, 0.25)
    first, again, other = (splitter.split(catalog, WindowSpec(100, 100), s) for s in (0, 0, 1))
    assert first.equals(again) and not first.equals(other)
    counts = first.group_by("recording", "role").len().sort("recording", "role")["len"]
    assert counts.to_list() == [20, 60, 20, 200, 600, 200]  # test, train, val


@pytest.mark.parametrize("role", ["val", "test"])
def test_a_strict_protocol_stops_at_one_shared_sample(role):
    spans = hand_made(("r0", 0, 50, "train"), ("r0", 49, 80, role), ("r1", 0, 9, "test"))
    with pytest.raises(InputError, match="gives 1 samples more than one role"):
        audit_fold(spans, counting_catalog([100, 100], fs=1.0), TimeSplit(0.7, 0.15))


def test_the_audit_goes_by_content_and_not_by_name():
    spans = hand_made(("r0", 0, 50, "train"), ("r1", 25, 75, "test"))
    distinct, twins = (counting_catalog([100, 100], 1.0, d) for d in ([0, 1], [0, 0]))
    assert audit_fold(spans, distinct, RandomSplit(0.7, 0.15)) == (0, 0, 1, 0)
    assert audit_fold(spans, twins, RandomSplit(0.7, 0.15)) == (0.5, 1, 1, 0)


@pytest.mark.parametrize(
    ("splitter", "length", "message"),
    [
        (TimeSplit, 1000, "r1 has 1,000 samples .* shorter than the window of 1,024"),
        (RandomSplit, 1000, "shorter than the window"),
        (TimeSplit, 3000, "r1 is too short to split by time"),
        (RandomSplit, 2100, "class b has 2 windows"),
    ],
)
def test_too_little_signal_is_refused(splitter, length, message):
    with pytest.raises(InputError, match=message):
        plan_folds(splitter(0.7, 0.15), counting_catalog([50_000, length]), settings_for())


def test_too_many_windows_are_refused():
    with pytest.raises(InputError, match="the limit is 10,000,000"):
        RandomSplit(0.7, 0.15).split(counting_catalog([6_000_000] * 2), WindowSpec(8, 1), 0)
