"""The contract: every family works under a Trainer that knows nothing of spallbench."""

import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import spallbench as sb

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SHORT_PRETRAINING = [
    f"model.members.{name}.pretrain_epochs=1" for name in ("dae", "sae", "contractive_ae")
]
CLASSIFIERS = {
    "wdcnn": [],
    "mfcnn_gru": ["model.width=2"],
    "sdae": ["model.pretrain_epochs=1"],
    "vae": ["model.pretrain_epochs=1", "model.joint_weight=1"],
    "ensemble_ae": SHORT_PRETRAINING,
    "idsmm": [],
    "knn": [],
}
DETECTORS = {"rms": [], "envelope": [], "ae_detector": [], "anomaly_transformer": []}
FAMILIES = CLASSIFIERS | DETECTORS


def data_for(model):
    if model in CLASSIFIERS:
        return sb.BearingDataModule(window=1024, batch_size=8, windows_per_class=12)
    life = {"snapshots": 100, "onset": 0.8, "strength": [2, 3], "simulation": {"seconds": 0.25}}
    healthy = ["split.healthy_until=0.6"]
    return sb.BearingDataModule(
        "synthetic_life", batch_size=8, windows_per_class=48, overrides=healthy, **life
    )


def trainer_in(folder, **options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "accelerator": "cpu"}
    return Trainer(default_root_dir=folder, **{"logger": False, **quiet, **options})


def predicted(trainer, module, *data, **named):
    return torch.cat(trainer.predict(module, *data, **named)).numpy()


@pytest.mark.parametrize("model", FAMILIES)
def test_fit_log_checkpoint_validate_test_predict_and_load(model, tmp_path):
    data = data_for(model)
    module = sb.make_module(model, data, overrides=FAMILIES[model])
    logger, checkpoint = CSVLogger(tmp_path), ModelCheckpoint(tmp_path, monitor="val/loss")
    callbacks = [checkpoint, EarlyStopping("val/loss", min_delta=1e9, patience=1)]
    trainer = trainer_in(
        tmp_path, max_epochs=9, logger=logger, callbacks=callbacks, gradient_clip_val=1.0
    )
    trainer.fit(module, data)
    assert trainer.current_epoch == (2 if module.takes_steps else 1)
    assert {"train/loss", "val/loss"} <= set(pl.read_csv(f"{logger.log_dir}/metrics.csv").columns)

    (validated,) = trainer.validate(module, data, ckpt_path="best", verbose=False)
    assert validated["val/loss"] == pytest.approx(checkpoint.best_model_score.item(), rel=1e-4)
    (tested,) = trainer.test(module, data, verbose=False)
    outputs, (X, y, _) = predicted(trainer, module, datamodule=data), data.arrays("test")
    if model in CLASSIFIERS:
        expected = balanced_accuracy_score(y, outputs.argmax(axis=1))
        assert tested["test/balanced_accuracy"] == pytest.approx(expected)
    else:
        expected = roc_auc_score(y[y >= 0], outputs.max(axis=1)[y >= 0])
        assert tested["test/auroc"] == pytest.approx(expected) and expected > 0.9

    loaded = type(module).load_from_checkpoint(checkpoint.best_model_path)
    np.testing.assert_array_equal(predicted(trainer_in(tmp_path), loaded, datamodule=data), outputs)
    with torch.no_grad():
        called = loaded.eval()(torch.from_numpy(X[:8]))
    called = called.softmax(dim=1) if model in CLASSIFIERS else called
    np.testing.assert_allclose(called, outputs[:8], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("model", FAMILIES)
def test_a_users_own_loader_and_max_steps(model, tmp_path):
    data = data_for(model)
    module = sb.make_module(model, data, overrides=FAMILIES[model])

    def loader(role, labelled=True):
        X, y, _ = data.arrays(role)
        tensors = [torch.tensor(X[::3]), torch.tensor(y[::3])][: 1 + labelled]
        return DataLoader(
            TensorDataset(*tensors), 5, shuffle=role == "train", drop_last=role == "train"
        )

    trainer = trainer_in(tmp_path, max_steps=2, precision="bf16-mixed", gradient_clip_val=1.0)
    trainer.fit(module, loader("train"), loader("val"))
    assert trainer.global_step == 2
    assert trainer.test(module, loader("test"), verbose=False)[0]
    outputs = predicted(trainer, module, loader("test", labelled=False))
    assert len(outputs) == len(loader("test").dataset) and np.isfinite(outputs).all()


def test_batches_have_the_asked_size_and_each_epoch_new_windows(tmp_path):
    seen = {}

    class Watch(Callback):
        def on_train_batch_start(self, trainer, module, batch, index):
            windows, labels = batch
            assert windows.shape == (8, 1, 1024) and labels.shape == (8,)
            seen.setdefault(trainer.current_epoch, set()).update(windows[:, 0, 0].tolist())

    data = data_for("wdcnn")
    trainer_in(tmp_path, max_epochs=3, callbacks=[Watch()]).fit(sb.make_module("wdcnn", data), data)
    assert len(set.union(*seen.values())) > 0.95 * 3 * 48
    loader = data.train_dataloader()
    assert isinstance(loader, DataLoader) and loader.batch_size == 8
    first, second = (
        {value for batch in loader for value in batch[0][:, 0, 0].tolist()} for _ in range(2)
    )
    assert (first, second) == (seen[0], seen[1])
    windows, labels = next(iter(DataLoader(loader.dataset, 3, shuffle=True, num_workers=1)))
    assert windows.shape == (3, 1, 1024) and labels.shape == (3,)


def test_pretraining_and_a_detectors_statistics_happen_in_a_plain_fit(tmp_path):
    data = data_for("sdae")
    module = sb.make_module("sdae", data, pretrain_epochs=2)
    decoder = {k: v.clone() for k, v in module.state_dict().items() if "decoder" in k}
    trainer_in(tmp_path, max_epochs=1, logger=(logger := CSVLogger(tmp_path))).fit(module, data)
    assert not any(torch.equal(module.state_dict()[key], value) for key, value in decoder.items())
    assert "pretrain_layer1/val/reconstruction" in pl.read_csv(f"{logger.log_dir}/metrics.csv")

    data = data_for("rms")
    trainer_in(tmp_path).fit(module := sb.make_module("rms", data), data)
    levels = data.arrays("train")[0].std(axis=-1)
    assert module.network.mean.item() == pytest.approx(levels.mean(), rel=1e-5)
    assert module.network.deviation.item() == pytest.approx(levels.std(), rel=1e-3)


def test_a_users_network_and_estimator_become_modules(tmp_path):
    data, network = data_for("wdcnn"), nn.Sequential(nn.Flatten(), nn.Linear(1024, 4))
    before, module = network[1].weight.clone(), sb.make_module(network, data)
    (trainer := trainer_in(tmp_path, max_epochs=1)).fit(module, data)
    assert not torch.equal(network[1].weight, before)
    fresh = nn.Sequential(nn.Flatten(), nn.Linear(1024, 4))
    sb.Classifier.load_from_checkpoint(trainer.checkpoint_callback.best_model_path, network=fresh)
    assert torch.equal(fresh[1].weight, network[1].weight)

    (trainer := trainer_in(tmp_path)).fit(
        module := sb.make_module(LogisticRegression(), data), data
    )
    assert trainer.test(module, data, verbose=False)[0]["test/balanced_accuracy"] > 0.5


@pytest.mark.parametrize("model", ["wdcnn", "sdae", "ae_detector"])
def test_modules_and_data_pickle_at_their_own_size(model):
    data = data_for(model)
    assert len(pickle.dumps(data)) < 3 * data.catalog.samples.nbytes + 10**6
    module, windows = sb.make_module(model, data).eval(), data.examples().signal
    assert torch.equal(pickle.loads(pickle.dumps(module))(windows), module(windows))


def test_a_frozen_batch_norm_keeps_its_statistics(tmp_path):
    frozen, live = nn.BatchNorm1d(1).eval().requires_grad_(False), nn.BatchNorm1d(1)
    frozen.running_mean.fill_(7)
    network, data = nn.Sequential(frozen, live, nn.Flatten(), nn.Linear(1024, 4)), data_for("wdcnn")
    stored = sb.train(network, data, tmp_path, ["trainer.max_epochs=2", "logger=none"]).model.model
    trainer_in(tmp_path, max_epochs=2).fit(sb.make_module(network, data), data)
    for first, second, *_ in (network, stored):
        assert first.running_mean == 7
        assert second.running_mean.item() == pytest.approx(-7, abs=0.05)


@pytest.mark.parametrize(
    ("scheduler", "highest"),
    [
        ({"_target_": "torch.optim.lr_scheduler.OneCycleLR", "max_lr": 0.01}, 0.01),
        ({"_target_": "torch.optim.lr_scheduler.CosineAnnealingLR", "T_max": None}, 0.001),
    ],
)
def test_a_schedule_spans_the_trainers_epochs(scheduler, highest, tmp_path):
    class Rates(Callback):
        def on_train_batch_start(self, trainer, *_):
            rates.append(trainer.optimizers[0].param_groups[0]["lr"])

    data, rates = data_for("wdcnn"), []
    network = nn.Sequential(nn.Flatten(), nn.Linear(1024, 4))
    module = sb.Classifier(network, data.summary(), scheduler=scheduler)
    trainer_in(tmp_path, max_epochs=8, callbacks=[Rates()]).fit(module, data)
    assert max(rates) == pytest.approx(highest, rel=0.02) and rates[-1] < highest / 20


def test_lbfgs_and_double_precision_train_a_built_in_network(tmp_path):
    data = data_for("wdcnn")
    lbfgs = ["+optimizer._target_=torch.optim.LBFGS", "+optimizer.max_iter=2"]
    module = sb.make_module("wdcnn", data, overrides=lbfgs)
    before = module.network.head.weight.double().clone()
    trainer_in(tmp_path, max_steps=2, precision="64-true").fit(module, data)
    assert not torch.equal(module.network.head.weight, before)


def test_an_estimator_is_fitted_anew_on_other_data(tmp_path):
    data = data_for("knn")
    X, y, _ = data.arrays("train")
    module = sb.make_module("knn", data)
    for labels in (y, 3 - y):
        loader = DataLoader(TensorDataset(torch.tensor(X), torch.tensor(labels)), 64)
        trainer_in(tmp_path, max_epochs=1).fit(module, loader)
        assert (module.model.predict(X) == labels).mean() > 0.7


DDP = """
import torch, spallbench as sb
from pytorch_lightning import Callback, Trainer

class Note(Callback):
    seen = []
    def on_train_batch_start(self, trainer, module, batch, index):
        self.seen += batch[0][:, 0, 0].tolist()
    def on_train_end(self, trainer, module):
        score = trainer.callback_metrics["val/balanced_accuracy"]
        torch.save([self.seen, [*module.parameters()], score], f"rank{trainer.global_rank}.pt")

if __name__ == "__main__":
    data = sb.BearingDataModule(window=2048, batch_size=16, windows_per_class=64)
    options = dict(accelerator="cpu", devices=2, strategy="ddp", logger=False)
    Trainer(max_epochs=6, callbacks=[Note()], **options).fit(sb.make_module("wdcnn", data), data)
"""


def test_a_classifier_trains_in_two_processes(tmp_path):
    (tmp_path / "ddp.py").write_text(DDP)
    done = subprocess.run(
        [sys.executable, "ddp.py"], cwd=tmp_path, capture_output=True, text=True, timeout=280
    )
    assert done.returncode == 0, done.stderr
    (seen, weights, score), (other, others, same) = (
        torch.load(tmp_path / f"rank{n}.pt") for n in (0, 1)
    )
    assert len(seen) == len(other) == 6 * 128 and len({*seen, *other}) > 0.95 * 6 * 256
    torch.testing.assert_close(weights, others, rtol=0, atol=0)
    assert score == same > 0.5
