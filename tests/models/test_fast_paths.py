"""The networks are ordinary modules, whatever kernels they run on."""

import copy
from collections import OrderedDict
from functools import partial

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune

from spallbench.models.autoencoders.autoencoder import Autoencoder
from spallbench.models.fast import fast_paths, fast_paths_enabled
from spallbench.models.fast.dropout import FastDropout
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


def vote(*sizes):
    scaled = nn.Sequential(OrderedDict(scaling=WindowScaling(), model=Autoencoder(*sizes)))
    return WeightedVote({"scaled": scaled, "plain": Cnn1d(*sizes, [12], 4, 0)})


small_mfcnn = partial(MfcnnGru, blocks=2, width=2, dropout=0)
NETWORKS = {
    "mfcnn_gru": (small_mfcnn, 16),
    "mfcnn_gru learnt": (partial(small_mfcnn, learn_fusion=True, scan="all"), 16),
    "mfcnn lstm": (partial(small_mfcnn, recurrence="lstm", pooling="flatten"), 16),
    "mfcnn alone": (partial(small_mfcnn, recurrence="none"), 16),
    "cnn1d": (partial(Cnn1d, filters=[12, 4], hidden=4, dropout=0), 16),
    "wdcnn": (Wdcnn, 1024),
    "cnn_lstm": (partial(CnnLstm, filters=[36, 4], hidden=4, dropout=0), 16),
    "alexnet": (partial(AlexNet, hidden=8, dropout=0), 64),
    "ghostnet": (partial(GhostNet, dropout=0), 64),
    "mobilenet_v2": (partial(MobileNetV2, layout="image", dropout=0), 64),
    "resnet1d": (partial(ResNet1d, width=2), 64),
    "vae": (partial(Autoencoder, sizes=[8, 4], code="gaussian"), 16),
    "multiscale_ae": (partial(Autoencoder, encoder="multiscale", sizes=[8]), 16),
    "lstm_ae": (partial(Autoencoder, encoder="lstm", sizes=[4]), 16),
    "vote": (vote, 16),
}


def built(name):
    torch.manual_seed(0)
    make, window = NETWORKS[name]
    return make(1, window, 3).double(), torch.randn(5, 1, window).double().requires_grad_()


@pytest.fixture(params=NETWORKS)
def case(request):
    return built(request.param)


def penalty_gradients(network, windows):
    (slope,) = torch.autograd.grad(network(windows).square().sum(), windows, create_graph=True)
    parameters = [*network.parameters()]
    return torch.autograd.grad(slope.square().sum(), parameters, materialize_grads=True)


def assert_close(ours, theirs):
    ours, theirs = (torch.cat([t.flatten().double() for t in side]) for side in (ours, theirs))
    assert (ours - theirs).norm() <= 1e-6 * theirs.norm() and theirs.any()


def test_a_network_is_its_head_on_its_features(case):
    network, windows = case
    features = network.eval().features(windows)
    assert features.ndim == 2 and len(features) == len(windows)
    assert torch.equal(network.head(features), network(windows))
    assert {name for name, _ in network.named_children()} == {"features", "head"}
    if not isinstance(network, WeightedVote):
        assert network.head is [m for m in network.modules() if isinstance(m, nn.Linear)][-1]


def test_the_vote_is_the_weighted_mean_of_the_probabilities():
    network, windows = built("vote")
    network.eval().weights = torch.tensor([0.25, 0.75])
    logits = [member(windows) for member in network.members.values()]
    expected = 0.25 * logits[0].softmax(1) + 0.75 * logits[1].softmax(1)
    torch.testing.assert_close(network(windows).exp(), expected)
    assert torch.equal(network.combine(logits), network(windows))
    assert next(iter(network.state_dict().values())).tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    "kind", ["forward_hook", "forward_pre_hook", "full_backward_hook", "full_backward_pre_hook"]
)
def test_hooks_fire_on_every_submodule_and_change_nothing(case, kind):
    network, windows = case
    expected, fired = copy.deepcopy(network)(windows), set()
    layers = {name: layer for name, layer in network.named_modules() if "decoder" not in name}
    for name, layer in layers.items():
        getattr(layer, f"register_{kind}")(lambda *_, name=name: fired.add(name))
    logits = network(windows)
    logits.sum().backward()
    assert fired == set(layers)
    assert_close([logits], [expected])


@pytest.mark.parametrize("name", ["mfcnn_gru", "cnn1d", "multiscale_ae"])
def test_a_lone_hook_sees_what_pytorchs_layer_gives(name):
    network, windows = built(name)
    kinds = (nn.Conv1d, nn.Conv2d, nn.BatchNorm1d, nn.BatchNorm2d, nn.GRU)
    for layer in (layer for layer in network.modules() if isinstance(layer, kinds)):
        seen = []
        with layer.register_forward_hook(lambda _, *both, seen=seen: seen.append(both)):
            network(windows)
            with fast_paths(False):
                network(windows)
        kind = next(kind for kind in kinds if isinstance(layer, kind))
        torch.testing.assert_close(seen[0], seen[1])
        torch.testing.assert_close(seen[0][1], kind.forward(layer, *seen[0][0]))


def test_global_hooks_fire_too():
    (network, windows), fired = built("mfcnn_gru"), set()
    with nn.modules.module.register_module_forward_hook(lambda layer, *_: fired.add(layer)):
        network(windows)
    assert fired == set(network.modules())


def test_replaced_pruned_and_parametrised_layers_are_called():
    (mfcnn, windows), (cnn, _) = built("mfcnn_gru"), built("cnn1d")
    prune.l1_unstructured(mfcnn.features.blocks[0].conv, "weight", 0.5)
    parametrizations.weight_norm(mfcnn.features.blocks[1].recurrence.gru, "weight_hh_l0")
    cnn.features[0].stages[0][1] = nn.GroupNorm(2, 12).double()
    for network in (mfcnn, cnn):
        for parameter in network.parameters():
            nn.init.normal_(parameter)
        logits = network(windows)
        with fast_paths(False):
            assert_close([logits], [network(windows)])


@pytest.mark.parametrize("training", [True, False])
def test_a_gradient_penalty_equals_that_of_pytorchs_layers(case, training, monkeypatch):
    monkeypatch.setattr("spallbench.models.fast.pair_max._WORTH_IT", 0)
    network, windows = case
    ours = penalty_gradients(copy.deepcopy(network).train(training), windows)
    with fast_paths(False):
        assert_close(ours, penalty_gradients(network.train(training), windows))


def test_second_derivatives_equal_finite_differences(case):
    network, windows = case
    assert torch.autograd.gradgradcheck(network.eval(), windows[:2], fast_mode=True)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_gradient_penalty_works_in_float32(name):
    network, windows = built(name)
    gradients = penalty_gradients(network.float(), windows.float())
    assert all(gradient.isfinite().all() for gradient in gradients)


@pytest.mark.parametrize("name", ["mfcnn_gru", "cnn1d"])
def test_a_gradient_penalty_works_in_bf16(name):
    network, windows = built(name)
    with torch.autocast("cpu"):
        gradients = penalty_gradients(network.float(), windows.float())
    assert all(gradient.isfinite().all() for gradient in gradients)


@pytest.mark.parametrize("name", ["mfcnn_gru", "cnn1d"])
def test_meta_gradients_pass_through_weights_that_depend_on_the_inputs(name):
    def meta_gradients(network, windows):
        start = weights = dict(network.named_parameters())
        for _ in range(2):
            loss = torch.func.functional_call(network, weights, windows).square().mean()
            steps = torch.autograd.grad(loss, [*weights.values()], create_graph=True)
            weights = {key: w - 0.1 * s for (key, w), s in zip(weights.items(), steps, strict=True)}
        return torch.autograd.grad(loss, [*start.values()])

    ours = meta_gradients(*built(name))
    with fast_paths(False):
        assert_close(ours, meta_gradients(*built(name)))


@pytest.mark.filterwarnings("ignore:There is a performance drop", "ignore::DeprecationWarning")
def test_torch_func_and_batched_gradients_equal_autograd(case):
    network, windows = case[0].eval(), case[1][:2].detach()
    jacobian = partial(torch.autograd.functional.jacobian, network, windows)
    expected, direction = jacobian(), torch.randn_like(windows)
    assert_close([jacobian(vectorize=True)], [expected])
    assert_close([torch.func.jacrev(network)(windows)], [expected])
    along = torch.func.jvp(network, (windows,), (direction,))[1]
    assert_close([along], [(expected * direction).sum(dim=(2, 3, 4))])
    if not any(isinstance(layer, nn.RNNBase) for layer in network.modules()):  # vmap has no rule
        assert_close([torch.func.vmap(network)(windows[:, None])], [network(windows)])


def test_a_spectrum_with_empty_bins_has_finite_gradients():
    windows = torch.ones(2, 1, 16, requires_grad=True)
    assert torch.autograd.grad(Autoencoder(1, 16, 3)(windows).sum(), windows)[0].isfinite().all()


def test_the_switch_nests_and_overrides_the_environment(monkeypatch):
    monkeypatch.setenv("SPALLBENCH_FAST_PATHS", "0")
    assert not fast_paths_enabled()
    with fast_paths(True):
        assert fast_paths_enabled()
        fast_paths(False)
        assert not fast_paths_enabled()
    monkeypatch.delenv("SPALLBENCH_FAST_PATHS")
    assert fast_paths_enabled()


def own_kernels(output):
    nodes, seen = [output.grad_fn], set()
    while nodes:
        if (node := nodes.pop()) is not None and node not in seen:
            seen.add(node)
            nodes += [after for after, _ in node.next_functions]
    return {type(node).__name__ for node in seen if hasattr(node, "_forward_cls")}


def test_the_kernels_run_unless_switched_off():
    network, windows = built("mfcnn_gru")
    network.features.register_forward_hook(lambda *_: None)
    assert own_kernels(network(windows)) == {"_ByColumnBackward", "_ScanBackward"}
    with fast_paths(False):
        assert not own_kernels(network(windows))
        torch.manual_seed(0)
        ours = FastDropout()(windows)
    torch.manual_seed(0)
    assert torch.equal(ours, nn.Dropout()(windows))
