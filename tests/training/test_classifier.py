import numpy as np
import pytest
import torch
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.utils.class_weight import compute_class_weight
from torch import nn

from spallbench.errors import Declined, InputError
from spallbench.report.terminal import one_line
from spallbench.runs.modules import build_module
from spallbench.training.batch_norm import remeasure_batch_norm
from spallbench.training.optimization import WarmupPlateau
from support import fit, fit_folder, predictions, reused, windows_for


def fitted(*overrides):
    windows = windows_for(*overrides)
    module = build_module(windows.settings, windows)
    return module, windows, fit(module, windows)


def test_the_fit_ends_on_its_best_validation_epoch():
    # Trained in heavy noise at a high rate, the scores go up and down.
    module, windows, fit = fitted(
        "trainer.max_epochs=12", "trainer.learning_rate=0.05", "noise.train_snr_db=-30"
    )
    # Rounded, since equal means of other recalls can differ in their last bit.
    best = max(fit.history, key=lambda r: (round(r["val/balanced_accuracy"], 12), -r["val/loss"]))
    assert fit.facts["best_epoch"] == best["epoch"] < 12
    (batch,) = windows.val_dataloader()
    scores = module.network.eval()(batch.signal).detach().double().softmax(dim=1)
    assert balanced_accuracy_score(batch.label, scores.argmax(dim=1)) == pytest.approx(
        best["val/balanced_accuracy"]
    )
    assert log_loss(batch.label, scores) == pytest.approx(best["val/loss"], rel=1e-3)


def test_the_warm_up_is_linear_and_does_not_compound():
    _, _, fit = fitted("trainer.max_epochs=6", "trainer.warmup=0.5")
    rates = [row["learning_rate"] for row in fit.history]
    assert rates == pytest.approx([1e-3 / 3, 2e-3 / 3, 1e-3, 1e-3, 1e-3, 1e-3])


def test_the_plateau_schedule_matches_pytorchs():
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1e-3)
    reference = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimizer, factor=0.5, patience=4, threshold=0
    )
    ours = torch.optim.SGD([torch.zeros(1)], lr=1e-3)
    schedule = WarmupPlateau(ours, 1, 40, warmup=0, plateau_epochs=5, plateau_factor=0.5)
    for loss in np.random.default_rng(0).random(40):
        reference.step(loss)
        ours.step()
        schedule.step()
        schedule.end_epoch(loss)
        assert ours.param_groups[0]["lr"] == optimizer.param_groups[0]["lr"]
    assert ours.param_groups[0]["lr"] < 1e-4


def test_class_weights_equal_scikit_learns_on_an_unbalanced_grid():
    task = ["data=cwru4", "data.simulated=true", "data.simulation.seconds=1", "data.step=2048"]
    module, windows, _ = fitted(*task)
    labels = windows.labels(windows.training_windows(0))
    expected = compute_class_weight("balanced", classes=np.arange(4), y=labels)
    assert expected[0] == pytest.approx(2.5)
    np.testing.assert_allclose(module.class_weights, expected, rtol=1e-6)
    unweighted, _, _ = fitted(*task, "trainer.class_weights=false")
    assert not torch.equal(unweighted.network.model.head.bias, module.network.model.head.bias)


def test_batch_norm_is_remeasured_without_dropout():
    network = nn.Sequential(nn.Dropout(0.5), nn.BatchNorm1d(3))
    inputs = 2 * torch.randn(100, 3) + 5
    remeasure_batch_norm(network, [inputs])
    torch.testing.assert_close(network[1].running_mean, inputs.mean(dim=0))
    torch.testing.assert_close(network[1].running_var, inputs.var(dim=0))
    assert network[1].momentum == 0.1


def test_divergence_is_an_error_and_not_a_score():
    with pytest.raises(InputError, match="diverged"):
        fitted("trainer.learning_rate=1e30")


def test_adabn_reuses_the_fit_adapts_to_all_test_classes_and_says_so(job):
    noisy = ["noise.snr_db=-4", "trainer.precision=32-true", "data.batch_size=512"]
    plain, adapted = job(*noisy), job(*noisy, "model.adabn=true")
    assert reused(adapted) and adapted.result["saw_test_inputs"]
    assert "unlabelled test data" in one_line(adapted) and "unlabelled" not in one_line(plain)
    # With one batch, AdaBN is the network in training mode on the test set.
    windows = windows_for(*noisy)
    module = build_module(windows.settings, windows)
    module.load_arrays(dict(np.load(fit_folder(plain) / "weights.npz")))
    (batch,) = windows.predict_dataloader()
    expected = module.network.train()(batch.signal).softmax(dim=1).detach()
    np.testing.assert_allclose(predictions(adapted)["scores"].to_list(), expected, atol=0.005)
    assert not np.allclose(predictions(plain)["scores"].to_list(), expected, atol=0.005)


@pytest.mark.parametrize("model", ["ae", "knn"])
def test_adabn_is_declined_without_batch_norm(job, model):
    with pytest.raises(Declined, match="has none"):
        job(f"model={model}", "model.adabn=true")


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ("Flatten", r"into \(2, 2048\).*one logit per class: \(2, 4\)"),
        ("Mismatched", "gives no logits"),
    ],
)
def test_a_wrong_output_shape_is_explained_before_training(
    job, tmp_path, monkeypatch, layers, message
):
    (tmp_path / "wrong_shapes.py").write_text(
        "from torch import nn\n"
        "def Flatten(**given): return nn.Flatten()\n"
        "def Mismatched(**given): return nn.Linear(3, 4)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=message):
        job(f"model._target_=wrong_shapes.{layers}")
    assert not (tmp_path / "out" / "fits").exists()
