import json

import numpy as np
import pytest
import torch
from matplotlib.image import imread
from sklearn.metrics import balanced_accuracy_score

from spallbench.errors import InputError
from spallbench.runs.modules import build_module
from support import fit, fit_folder, windows_for

SMALL = ["model=sdae", "model.sizes=[16,8,4]", "model.pretrain_epochs=2"]


def changed_by_each_phase(*overrides):
    """The parts whose weights differ after each epoch from before it."""
    windows = windows_for(*SMALL, "model.pretrain_epochs=1", "trainer.max_epochs=1", *overrides)
    module, changes = build_module(windows.settings, windows), []
    before = {name: value.clone() for name, value in module.network.model.named_parameters()}

    def compare(row):
        moved = set()
        for name, value in module.network.model.named_parameters():
            if not torch.equal(value, before[name]):
                moved.add("head" if "head" in name else ".".join(name.split(".")[2:4]))
            before[name] = value.clone()
        changes.append(moved)

    fit(module, windows, on_row=compare)
    return changes


def layers(*numbers, parts=("encoder", "decoder")):
    return {f"layer{number}.{part}" for number in numbers for part in parts}


def test_earlier_layers_stay_fixed_in_layer_wise_training():
    fine_tuned = layers(1, 2, 3, parts=["encoder"]) | {"head"}
    assert changed_by_each_phase() == [layers(1), layers(2), layers(3), fine_tuned]


def test_a_frozen_encoder_a_joint_loss_and_training_all_layers_at_once():
    at_once, everything = "model.layerwise=false", layers(1, 2, 3)
    assert changed_by_each_phase(at_once, "model.freeze_encoder=true") == [everything, {"head"}]
    assert changed_by_each_phase("model.pretrain_epochs=0", "model.joint_weight=1") == [
        everything | {"head"}
    ]


def test_a_run_logs_the_error_by_phase_and_draws_it_also_from_a_reused_fit(job):
    run = job(*SMALL, "model.joint_weight=1")
    history = json.loads((fit_folder(run) / "fit.json").read_text())["history"]
    errors = {name for row in history for name in row if name.endswith("reconstruction")}
    phases = ["pretrain_layer1/", "pretrain_layer2/", "pretrain_layer3/", ""]
    assert errors == {f"{p}{role}/reconstruction" for p in phases for role in ("train", "val")}
    first, second = (row["pretrain_layer1/val/reconstruction"] for row in history[:2])
    assert second < first
    picture = imread(run.folder / "reconstruction.png")
    assert len(np.unique(picture[..., 0])) > 100
    (run.folder / "reconstruction.png").unlink()
    again = job(*SMALL, "model.joint_weight=1")
    np.testing.assert_array_equal(imread(again.folder / "reconstruction.png"), picture)


def test_an_ensemble_weighs_its_members_by_their_validation_scores():
    short = [f"model.members.{name}.pretrain_epochs=0" for name in ("dae", "sae", "contractive_ae")]
    windows = windows_for("model=ensemble_ae", "trainer.max_epochs=1", *short)
    module = build_module(windows.settings, windows)
    facts = fit(module, windows).facts
    (batch,) = windows.val_dataloader()
    with torch.no_grad():
        votes = [m(batch.signal).softmax(dim=1) for m in module.network.eval().members.values()]
        ours = module.network(batch.signal).softmax(dim=1)
    scores = [balanced_accuracy_score(batch.label, vote.argmax(dim=1)) for vote in votes]
    assert len(set(scores)) > 1
    np.testing.assert_allclose(ours, np.average(votes, axis=0, weights=scores), rtol=1e-4)
    expected = balanced_accuracy_score(batch.label, ours.argmax(dim=1))
    assert facts["val_balanced_accuracy"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model.encoder=convv"], "Did you mean conv"),
        (["model.sizes=[]"], "at least one number"),
        (["model.sizes=64"], r"model\.sizes=64 is not valid"),
        (["model.masking=1"], "below 1"),
        (["model.penalties.sparsity=1"], "needs sigmoid"),
        (["model.penalties.mmd=-1"], r"model\.penalties\.mmd=-1 is not valid"),
        (["model.freeze_encoder=true", "model.joint_weight=1"], "could change nothing"),
        (
            ["model=ensemble_ae", "model.members.dae.pretrain_epochs=-1"],
            r"model\.members\.dae\.pre",
        ),
        (["model=ensemble_ae", "model.members.dae.window=512"], "take the ensemble's window"),
    ],
)
def test_mistakes_are_explained(job, overrides, message):
    with pytest.raises(InputError, match=message):
        job("model=ae", *overrides)
