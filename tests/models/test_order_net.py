import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import build_order_net
from spallbench.dsp.order_evidence import order_evidence
from spallbench.errors import Declined
from spallbench.models.orders.order_net import OrderNet
from spallbench.models.orders.perceptrons import ANSWERS, PRETRAINED, Perceptrons, pretrained
from spallbench.models.orders.random_machines import random_machine
from spallbench.runs.preparation import prepare
from support import settings_for


@pytest.fixture(scope="module")
def machines():
    """With seeds that the pretrained weights have not seen."""
    kinds = [(), ("inner",), ("outer",)] * 20
    drawn = [random_machine(10**6 + n, faults) for n, faults in enumerate(kinds)]
    features = [order_evidence(m.samples, m.samples_per_rev, m.orders).features for m in drawn]
    return np.array(features)[:, None], np.arange(len(kinds)) % 3


def test_the_pretrained_weights_are_small_and_fit_todays_features(machines):
    features, labels = machines
    assert PRETRAINED.stat().st_size < 2e6
    assert np.mean(pretrained().logits(features).argmax(axis=1) == labels) > 0.8


@pytest.mark.parametrize("classes", [2, 3])
def test_the_folded_last_layer_is_a_logistic_regression_on_each_channels_answers(machines, classes):
    features, labels = (values[machines[1] < classes] for values in machines)
    both = np.concatenate([features, features[::-1]], axis=1)
    answers = np.hstack([pretrained().logits(both[:, channel]) for channel in (0, 1)])
    answers = (answers - answers.mean(axis=0)) / answers.std(axis=0).mean()
    oracle = LogisticRegression(C=1 / (0.3 * len(labels))).fit(answers, labels)
    own = np.exp(OrderNet().fit(both, labels).decision_function(both))
    assert own / own.sum(axis=1)[:, None] == pytest.approx(oracle.predict_proba(answers), abs=1e-3)


def test_it_also_learns_without_the_pretrained_weights(machines):
    assert OrderNet(pretrained=False, random_state=0).fit(*machines).score(*machines) > 0.9


def test_the_script_rebuilds_weights_of_the_same_form(tmp_path):
    features, labels = build_order_net.simulated(40)
    build_order_net.save(build_order_net.fitted(features, labels), path := tmp_path / "net.npz")
    rebuilt = Perceptrons(**np.load(path))
    assert [array.shape for array in rebuilt] == [array.shape for array in pretrained()]
    assert rebuilt.logits(features).argmax(axis=1).max() < len(ANSWERS)
    assert np.mean((rebuilt.logits(features[:34]) > 0) == labels[:34]) > 0.9


def test_the_window_is_in_revolutions_and_shrinks_to_what_the_protocol_allows():
    def seconds(*more):
        return prepare(settings_for("model=order_net", *more)).settings.model.window / 12_000

    assert seconds("model.revolutions=10") == pytest.approx(10 / 25)  # the slowest is 1500 rpm
    assert 0.5 < seconds() <= 0.3 * 2  # the test part of a recording
    assert seconds("model.window=6000") == 0.5


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        (["data=jnu", "data.simulated=true", "data.simulation.seconds=0.5"], "fault orders"),
        (["model.window=2048"], "4.3 revolutions"),
        (["data.resample_to=1000"], "need a rate of"),
    ],
)
def test_data_that_cannot_show_fault_lines_are_declined(job, overrides, reason):
    with pytest.raises(Declined, match=reason):
        job("model=order_net", *overrides)
