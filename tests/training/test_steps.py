import copy
from contextlib import nullcontext

import pytest
import torch
from pytorch_lightning import Trainer
from pytorch_lightning.loops.optimization import _AutomaticOptimization
from torch.nn import functional

from spallbench.runs.modules import build_module
from spallbench.tasks.classification.pretraining import Pretraining
from support import SHORT_LIFE, fit, windows_for

AUGMENTED = ["noise.train_snr_db=[0,10]", "data.gain=[0.5,2]"]
NETWORKS = [
    *([f"model={name}", *AUGMENTED] for name in ("mfcnn_gru", "cnn1d", "ghostnet", "cnn_lstm")),
    *([f"model={name}", "model.joint_weight=1"] for name in ("ssdae", "wae", "dvae", "conv_dae")),
    *([f"model={name}", *SHORT_LIFE] for name in ("anomaly_transformer", "lstm_ae_detector")),
]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_a_fit_equals_a_plain_loop(precision):
    sizes = ["data.windows_per_class=41", "data.batch_size=8"]
    windows = windows_for("model=ae", "model.pretrain_epochs=0", "trainer.max_epochs=1", *sizes)
    module = build_module(windows.settings, windows)
    network, loader = copy.deepcopy(module.network), windows.train_dataloader()
    assert len(loader) == 21
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    for step, (signal, label) in enumerate(loader, 1):
        optimizer.param_groups[0]["lr"] = 1e-3 * min(step / 21 / 0.2, 1)
        with torch.autocast("cpu", enabled=precision != "32-true"):
            loss = functional.cross_entropy(network(signal).float(), label)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    fit(module, windows, precision=precision)
    torch.testing.assert_close(module.network.state_dict(), network.state_dict())


@pytest.mark.parametrize("task", NETWORKS, ids=lambda task: task[0])
def test_no_loss_or_gradient_reads_a_value_on_the_host(task, monkeypatch):
    """Meta tensors have no values, so any such read raises."""
    windows = windows_for(*task, "data.batch_size=4")
    module = build_module(windows.settings, windows).to("meta")
    batch = windows.examples().to("meta")
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # unknown to meta
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)
    stages = [module]
    if autoencoder := getattr(module, "autoencoder", None):
        stages.append(Pretraining(module, autoencoder.stack, range(1), module._inputs))
    for stage in stages:
        stage.trainer = Trainer(accelerator="cpu", logger=False)
        monkeypatch.setattr(stage, "log", lambda *_, **__: None)  # which needs a running fit
        stage.train().training_step(batch, 0).backward()
    assert any(parameter.grad is not None for parameter in module.parameters())


@needs_gpu
@pytest.mark.parametrize("task", NETWORKS, ids=lambda task: task[0])
def test_on_a_gpu_the_windows_stay_there_and_no_step_waits(task, monkeypatch):
    step, devices = _AutomaticOptimization.run, set()  # the loss, its gradient and the update

    def watched(loop, *arguments):
        devices.add(loop.trainer.train_dataloader.dataset.windows.row.device.type)
        torch.cuda.set_sync_debug_mode("error" if loop.trainer.current_epoch else "default")
        try:
            return step(loop, *arguments)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(_AutomaticOptimization, "run", watched)
    windows = windows_for(*task)
    fit(build_module(windows.settings, windows), windows, "cuda")
    assert devices == {"cuda"}
