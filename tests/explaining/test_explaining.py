import copy
from collections import OrderedDict
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from spallbench.dsp.kinematics import SKF_6205
from spallbench.errors import InputError
from spallbench.explaining import METHODS, explain_windows
from spallbench.models.autoencoders.autoencoder import Autoencoder
from spallbench.models.networks.alexnet import AlexNet
from spallbench.models.networks.cnn1d import Cnn1d
from spallbench.models.networks.cnn_lstm import CnnLstm
from spallbench.models.networks.ghostnet import GhostNet
from spallbench.models.networks.mfcnn_gru import MfcnnGru
from spallbench.models.networks.mobilenet_v2 import MobileNetV2
from spallbench.models.networks.resnet1d import ResNet1d
from spallbench.models.networks.wdcnn import Wdcnn
from spallbench.models.networks.weighted_vote import WeightedVote
from spallbench.models.scaling import WindowScaling

FS = SAMPLES = 1024  # so that a bin is 1 Hz
TIME = np.arange(SAMPLES) / FS
BURST = slice(712, 728)  # the middle of row 22, in a square of 32 x 32

pytestmark = pytest.mark.filterwarnings("error:For .* windows")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def scaled(model):
    return nn.Sequential(OrderedDict(scaling=WindowScaling(), model=model))


def noise(count, channels=1, samples=SAMPLES, seed=0):
    return np.random.default_rng(seed).normal(size=(count, channels, samples))


def phases(windows):
    return np.random.default_rng(len(windows)).uniform(0, 2 * np.pi, (len(windows), 1, 1))


def with_tone(windows):
    return windows + np.sin(2 * np.pi * 200 * TIME + phases(windows))


def with_burst(windows):
    windows = windows.copy()
    windows[..., BURST] += 6 * np.sin(2 * np.pi * 200 * TIME[BURST] + phases(windows))
    return windows


def with_modulation(windows):
    return windows * (1 + np.sin(2 * np.pi * 24 * TIME + phases(windows)))


def trained(network, mark, steps=40):
    """To tell noise (class 0) from marked noise (class 1).

    Without scaling, which would let it know a burst by the quiet around it.
    """
    labels, optimizer = torch.arange(16) // 8, torch.optim.Adam(network.parameters(), 0.01)
    for step in range(steps):
        windows = noise(16, seed=step + 1)
        windows[8:] = mark(windows[8:])
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(torch.tensor(windows).float()), labels).backward()
        optimizer.step()
    return network


def plain_cnn():
    """A user's network: no `.features`, and a ReLU in place."""
    return nn.Sequential(
        nn.Conv1d(1, 8, 15, 2, 7),
        nn.ReLU(inplace=True),
        nn.Conv1d(8, 8, 5, 2, 2),
        nn.ReLU(inplace=True),
        nn.AdaptiveAvgPool1d(1),
        nn.Flatten(),
        nn.Linear(8, 2),
    )


class Spectrum(nn.Module):
    def forward(self, windows):
        return torch.fft.rfft(windows, norm="ortho").abs()


class Spectrogram(nn.Module):
    def forward(self, windows):
        taper = torch.hann_window(64)
        return torch.stft(windows[:, 0], 64, 16, window=taper, return_complex=True).abs()[:, None]


def spectrogram_cnn():
    layers = nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    return nn.Sequential(Spectrogram(), *layers, nn.Linear(8, 2))


def views(explanation):
    names = "time_attribution", "frequency_attribution", "envelope_attribution"
    return [getattr(explanation, name) for name in names]


def peak(attribution):
    return attribution.sum(axis=(0, 1)).argmax()


@pytest.mark.parametrize("samples", [64, 65])
def test_a_linear_model_gets_its_closed_form_in_time_and_frequency(samples):
    network = nn.Sequential(nn.Flatten(), nn.Linear(2 * samples, 3)).double()
    windows, target = 1 + noise(3, 2, samples), [2, 0, 1]
    weights = network[1].weight.detach().numpy()[target].reshape(windows.shape)
    found = explain_windows(network, windows, FS, target)
    np.testing.assert_allclose(found.time_attribution, weights * windows)
    for index in (0, 5, samples // 2):  # each bin's part of the signal, through the weights
        part = np.fft.irfft(np.fft.rfft(windows) * (np.arange(samples // 2 + 1) == index), samples)
        np.testing.assert_allclose(found.frequency_attribution[..., index], (weights * part).sum(2))
    given = explain_windows(network, windows, FS, target, baseline=windows[0] / 2)
    np.testing.assert_allclose(given.time_attribution, weights * (windows - windows[0] / 2))


NETWORKS = {
    "mfcnn_gru": partial(MfcnnGru, blocks=2, width=4),
    "cnn1d": partial(Cnn1d, filters=[8, 8], hidden=8),
    "wdcnn": Wdcnn,
    "cnn_lstm": partial(CnnLstm, filters=[8, 8, 8], hidden=8),
    "alexnet": partial(AlexNet, hidden=8),
    "alexnet image": partial(AlexNet, hidden=8, layout="image"),
    "ghostnet": GhostNet,
    "mobilenet_v2 image": partial(MobileNetV2, layout="image"),
    "resnet1d": partial(ResNet1d, width=4),
    "conv_ae": partial(Autoencoder, encoder="conv", sizes=[4, 4]),
}


@pytest.mark.parametrize("name", ["mfcnn_gru", "wdcnn", "cnn_lstm", "resnet1d", "conv_ae"])
def test_integrated_gradients_add_up_to_the_logits_rise_in_every_view(name):
    network, windows = scaled(NETWORKS[name](2, SAMPLES, 3)).eval(), 5 + 0.01 * noise(2, 2)
    found = explain_windows(network, windows, FS, 1)
    with torch.no_grad():
        rise = network(torch.tensor(windows).float()) - network(torch.zeros(1, 2, SAMPLES))
    assert found.baseline == "silence"
    np.testing.assert_allclose(found.logit_change, rise[:, 1], atol=1e-4)
    for view in views(found):
        np.testing.assert_allclose(view.sum(axis=(1, 2)), rise[:, 1], rtol=0.03, atol=1e-4)


def test_the_members_of_an_ensemble_may_each_scale_their_input():
    vote = WeightedVote({name: scaled(Autoencoder(1, SAMPLES, 2)) for name in "ab"})
    found = explain_windows(vote, noise(2), FS)
    assert found.baseline == "silence"
    np.testing.assert_allclose(found.time_attribution.sum((1, 2)), found.logit_change, rtol=0.03)


def test_a_network_that_normalises_by_itself_is_compared_with_noise():
    model = trained(Autoencoder(1, SAMPLES, 2, sizes=[8]), with_tone)
    found = explain_windows(nn.Sequential(nn.InstanceNorm1d(1), model), with_tone(noise(2)), FS, 1)
    assert found.baseline == "noise" and peak(found.frequency_attribution) == 200
    for view in views(found):
        np.testing.assert_allclose(view.sum(axis=(1, 2)), found.logit_change, rtol=0.03)


def test_attributions_that_do_not_add_up_are_reported():
    class Steps(nn.Module):
        def forward(self, windows):
            return windows[:, 0, :2].round()

    with pytest.warns(UserWarning, match="1 of 1 windows"):
        explain_windows(Steps(), np.full((1, 1, 8), 3.0), FS)


@pytest.mark.parametrize(
    "make", [plain_cnn, spectrogram_cnn, partial(MfcnnGru, 1, SAMPLES, 2, blocks=1, width=4)]
)
def test_a_network_trained_on_a_burst_points_at_it(make):
    network = trained(make(), with_burst, steps=80)
    slack = 16 if make is spectrogram_cnn else 4  # its frames are 16 samples apart
    for method in METHODS:
        found = explain_windows(network, with_burst(noise(4)), FS, 1, method=method)
        assert BURST.start - slack <= peak(found.time_attribution) < BURST.stop + slack


@pytest.mark.parametrize("make", [plain_cnn, lambda: nn.Sequential(Spectrum(), plain_cnn())])
def test_a_network_trained_on_a_tone_points_at_it(make):
    network = trained(make(), with_tone, steps=80)
    for method in METHODS:
        found = explain_windows(network, with_tone(noise(4)), FS, 1, method=method)
        assert found.frequency[peak(found.frequency_attribution)] == pytest.approx(200, abs=4)


def test_a_network_trained_on_a_modulation_points_at_its_rate():
    network = trained(plain_cnn(), with_modulation, steps=80)
    for method in METHODS:
        found = explain_windows(network, with_modulation(noise(4)), FS, 1, method=method)
        rates, attribution = found.envelope_frequency[1:], found.envelope_attribution[..., 1:]
        assert rates[peak(np.abs(attribution))] == 24


def test_grad_cam_under_average_pooling_is_the_class_activation_map():
    network, windows = MfcnnGru(1, 64, 3, blocks=2, width=4).eval(), noise(8, samples=64)
    found = explain_windows(network, windows, FS, 2, method="grad_cam")
    with torch.no_grad():
        maps = network.features.blocks(network.features.fold(torch.tensor(windows).float()))
        expected = torch.einsum("xcyb,c->byx", maps, network.head.weight[2]).relu() / 64
    assert found.layer == "features.blocks" and expected.any()
    np.testing.assert_allclose(found.time_attribution, expected.reshape(8, 1, 64), atol=1e-7)
    same = explain_windows(
        network, windows, FS, 2, method="grad_cam", layer="features.blocks.1.norm"
    )
    np.testing.assert_allclose(same.time_attribution, found.time_attribution, atol=1e-7)


@pytest.mark.parametrize("folded", [False, True])
def test_grad_cam_puts_a_strided_map_where_its_kernels_lie(folded):
    conv = nn.Conv2d(1, 1, 3, 4, 1, bias=False) if folded else nn.Conv1d(1, 1, 9, 64, 4, bias=False)
    nn.init.ones_(conv.weight)
    fold = nn.Unflatten(2, (32, 32)) if folded else nn.Identity()
    network = nn.Sequential(fold, conv, nn.Flatten(), nn.AdaptiveAvgPool1d(1))
    windows, place = np.zeros((1, 1, SAMPLES)), 32 * 20 + 8 if folded else 640
    windows[..., place] = 1
    assert peak(explain_windows(network, windows, FS, method="grad_cam").time_attribution) == place


@pytest.mark.parametrize("name", NETWORKS)
def test_grad_cam_finds_a_map_in_every_convolutional_network(name):
    network = scaled(NETWORKS[name](2, SAMPLES, 3))
    found = explain_windows(network, noise(3, 2), FS, [0, 1, 2], method="grad_cam")
    assert [view.shape for view in views(found)] == [(3, 2, 1024), (3, 2, 513), (3, 2, 513)]
    for view in views(found):
        assert view.min() >= 0
        np.testing.assert_allclose(view.sum((1, 2)), found.time_attribution.sum((1, 2)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode])
def test_the_network_and_the_random_state_are_left_as_they_were(method, context):
    network = scaled(MfcnnGru(1, 64, 3, blocks=1, width=4))
    network(torch.randn(4, 1, 64)).sum().backward()
    network.model.head.eval().requires_grad_(False)
    network.register_forward_pre_hook(lambda *_: [torch.rand(1), None][1])

    def state():
        gradients = [parameter.grad for parameter in network.parameters()]
        flags = [(module.training, len(module._forward_hooks)) for module in network.modules()]
        return copy.deepcopy([network.state_dict(), gradients, flags, torch.get_rng_state()])

    before = state()
    with context():
        explain_windows(network, noise(2, samples=64), FS, method=method)
    torch.testing.assert_close(state(), before, rtol=0, atol=0)


@pytest.mark.parametrize("method", METHODS)
def test_the_figure_marks_the_fault_lines_and_the_numbers_can_be_saved(method, tmp_path):
    windows = np.concatenate([noise(2), np.zeros((1, 1, SAMPLES))])
    found = explain_windows(
        scaled(plain_cnn()), windows, FS, [0, 1, 1], 10, SKF_6205, method, ["sound", "$worn_"]
    )
    expected = {"inner": 54.152, "outer": 35.848, "ball": 47.135, "cage": 3.9828}
    assert found.fault_lines == pytest.approx(expected)
    axes = found.figure().axes
    marks = {line.get_label(): line.get_xdata()[0] for line in axes[2].lines}
    assert len(axes) == 6 and marks["BPFO"] == pytest.approx(35.848)
    assert found.save(tmp_path / "new" / "why.png").read_bytes().startswith(b"\x89PNG")
    with np.load(found.save(tmp_path / "why.npz")) as stored:
        assert np.array_equal(stored["envelope_attribution"], found.envelope_attribution)
        assert stored["fault_lines.outer"] == pytest.approx(35.848)
    with pytest.raises(InputError, match=r"End the name in \.png"):
        found.save(tmp_path / "why.txt")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"network": object()}, "Only a PyTorch network"),
        ({"network": Autoencoder(1, SAMPLES, 2), "method": "grad_cam"}, "integrated_gradients"),
        ({"method": "gradcam"}, "Did you mean grad_cam"),
        ({"method": "grad_cam", "layer": "model.33"}, r"Did you mean model\.3"),
        ({"method": "grad_cam", "layer": "6"}, r"model\.6 gives no feature map"),
        ({"layer": "model.2"}, "Only the method grad_cam"),
        ({"windows": noise(2)[0]}, r"\(n, channels, samples\)"),
        ({"windows": noise(2, 3)}, "no logits for windows of"),
        ({"windows": np.nan * noise(2)}, "NaN"),
        ({"target": [0, 2]}, "from 0 to 1"),
        ({"target": [0, 1, 1]}, "each of the 2 windows"),
        ({"classes": ["one"]}, "all 2"),
        ({"baseline": np.zeros(3)}, "baseline must have the shape"),
        ({"fs": 0}, "above 0"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(InputError, match=message):
        explain_windows(**{"network": scaled(plain_cnn()), "windows": noise(2), "fs": FS} | change)
