import copy
from contextlib import nullcontext

import pytest
import torch
from scipy.stats import zscore
from torch import nn
from torch.overrides import TorchFunctionMode

from spallbench.models.fast import fast_paths
from spallbench.models.fast.dropout import FastDropout
from spallbench.models.fast.gru import FastGru
from spallbench.models.fast.linear import FastLinear
from spallbench.models.fast.pair_max import pool_and_rectify
from spallbench.models.fast.strided_conv import SideBySide, Upsampling
from spallbench.models.fast.trimmed_conv import TrimmedConv
from spallbench.models.networks.alexnet import AlexNet
from spallbench.models.networks.cnn1d import Cnn1d
from spallbench.models.networks.cnn_lstm import CnnLstm
from spallbench.models.networks.conv_stack import ConvStack, Stage
from spallbench.models.networks.ghostnet import GhostNet
from spallbench.models.networks.mfcnn_gru import MfcnnGru
from spallbench.models.networks.mobilenet_v2 import MobileNetV2
from spallbench.models.networks.resnet1d import ResNet1d
from spallbench.models.networks.wdcnn import Wdcnn
from spallbench.models.scaling import WindowScaling


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def output_and_gradients(forward, module, inputs):
    inputs = inputs.clone().requires_grad_()
    output = forward(inputs)
    weights = torch.randn(output.shape, generator=torch.Generator().manual_seed(1))
    gradients = torch.autograd.grad((output * weights).sum(), [inputs, *module.parameters()])
    return [output, *gradients]


def test_mfcnn_gru_has_the_papers_parameter_counts():
    model = MfcnnGru(1, 1024, 10)
    assert [count(block.conv) for block in model.features.blocks] == [144, 4608, 18_432]
    assert [count(block.recurrence) for block in model.features.blocks] == [912, 4800, 18_816]
    assert (count(model.head), count(model)) == (650, 48_586)
    statistics = sum(value.numel() for name, value in model.named_buffers() if "running" in name)
    assert count(model) + statistics == 48_810
    assert count(MfcnnGru(1, 1024, 10, scan="all")) == 48_586
    assert count(MfcnnGru(1, 1024, 10, learn_fusion=True)) == 48_586 + 3


def test_cnn1d_has_the_count_of_the_tutorials_code():
    assert count(Cnn1d(1, 864, 4)) == 3_664_004


def test_wdcnn_has_the_count_of_its_layer_table():
    convolutions = [(1, 16, 64), (16, 32, 3), (32, 64, 3), (64, 64, 3), (64, 64, 3)]
    front = sum(filters * (inputs * kernel + 1 + 2) for inputs, filters, kernel in convolutions)
    assert count(Wdcnn(1, 2048, 10)) == front + 100 * (3 * 64 + 1 + 2) + 10 * 101 == 54_510


@pytest.mark.parametrize("layout", ["signal", "image"])
def test_the_image_networks_keep_their_published_counts_in_either_layout(layout):
    with torch.device("meta"):
        assert count(MobileNetV2(3, 1024, 1000, layout)) == 3_504_872
        assert count(GhostNet(3, 1024, 1000, layout)) == 5_182_508
        assert count(ResNet1d(3, 1024, 1000)) == 11_689_512
        # The original's first dense layer sees a map of 6 x 6, and ours one point.
        assert count(AlexNet(3, 1024, 1000, layout, 4096)) + 35 * 256 * 4096 == 61_100_840
    assert AlexNet(2, 4096, 3, layout, 8)(torch.randn(2, 2, 4096)).shape == (2, 3)


def test_cnn_lstm_has_the_count_of_its_layers():
    front = sum(b * (9 * a + 1 + 2) for a, b in [(1, 16), (16, 32), (32, 64)])
    assert count(CnnLstm(1, 1024, 10)) == front + 4 * 64 * (64 + 64 + 2) + 650


@pytest.mark.parametrize("groups", [1, 4])
@pytest.mark.parametrize("size", [(1, 1), (1, 2), (1, 4), (1, 5), (1, 30), (3, 3)])
@pytest.mark.parametrize(
    ("kernel", "stride"), [((1, 1), 1), ((1, 1), 4), ((1, 9), 1), ((1, 25), 4), ((5, 5), 2)]
)
def test_the_trimmed_convolution_equals_pytorchs(kernel, stride, size, groups):
    conv = TrimmedConv(
        4, 4, kernel, stride, (kernel[0] // 2, kernel[1] // 2), groups=groups
    ).double()
    maps = torch.randn(2, 4, *size).double()
    torch.testing.assert_close(
        output_and_gradients(conv, conv, maps),
        output_and_gradients(lambda x: nn.Conv2d.forward(conv, x), conv, maps),
    )


@pytest.mark.parametrize(
    ("change", "parameters"),
    [
        ({"blocks": 1}, 144 + 912 + 32 + 170),
        ({"blocks": 4}, 48_586 - 650 + 9 * 64 * 128 + 3 * 128 * (64 + 128 + 2) + 256 + 1290),
        ({"recurrence": "none"}, 48_586 - 24_528),
        ({"convolution": False}, 48_586 - 23_184),
        ({"recurrence": "lstm"}, 48_586 + 24_528 // 3),
        ({"batch_norm": False}, 48_586 - 224),
        ({"pooling": "flatten"}, 48_586 + 1023 * 640),
    ],
)
def test_each_ablation_changes_its_own_part_and_trains_the_rest(change, parameters):
    model, windows = MfcnnGru(1, 1024, 10, **change).eval(), torch.randn(3, 1, 1024)
    assert count(model) == parameters
    with torch.no_grad():
        torch.testing.assert_close(model(windows)[:1], model(windows[:1]))
    with torch.autocast("cpu", torch.bfloat16):
        model.train()(windows).float().square().sum().backward()
    assert all(parameter.grad.any() for parameter in model.parameters())


@pytest.mark.parametrize("shape", [(32, 1, 16, 64), (7, 5, 3, 2), (1, 4, 4, 1), (32, 32, 64, 33)])
def test_the_fast_gru_matches_nn_gru_in_outputs_and_gradients(shape):
    steps, features, hidden, sequences = shape
    fast, inputs = (
        FastGru(features, hidden).double(),
        torch.randn(steps, features, sequences).double(),
    )
    reference = copy.deepcopy(fast.gru)
    expected = output_and_gradients(lambda x: reference(x.mT)[0].mT, reference, inputs)
    torch.testing.assert_close(output_and_gradients(fast, fast, inputs), expected)
    with torch.no_grad():
        torch.testing.assert_close(fast(inputs), expected[0])


def test_the_fast_gru_in_bf16_stays_close_to_nn_gru_in_float32():
    fast, inputs = FastGru(16, 32), torch.randn(32, 16, 64)
    expected = output_and_gradients(fast._call_layer, fast, inputs)
    actual = output_and_gradients(lambda x: fast(x.bfloat16()).float(), fast, inputs)
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours - theirs).norm() < 0.02 * theirs.norm()


@pytest.mark.parametrize(("scan", "learn"), [("rows", False), ("all", False), ("rows", True)])
def test_mfcnn_gru_equals_its_definition_in_plain_layers(scan, learn):
    model = MfcnnGru(2, 64, 3, 2, 4, 0, scan, fusion_weight=0.3, learn_fusion=learn).double()

    def by_definition(windows):
        image = windows.view(5, 2, 8, 8)
        for block in model.features.blocks:
            sequences = image.permute(0, 2, 3, 1).reshape(
                40 if scan == "rows" else 5, -1, image.shape[1]
            )
            states = block.recurrence.gru(sequences.transpose(0, 1))[0].transpose(0, 1)
            temporal = states.reshape(5, 8, 8, -1).permute(0, 3, 1, 2)
            w = block.weight_logit.sigmoid() if learn else 0.3
            fused = w * block.conv(image).relu() + (1 - w) * temporal
            norm = block.norm
            image = nn.functional.batch_norm(fused, None, None, norm.weight, norm.bias, True)
        return model.head(image.mean(dim=(2, 3)))

    windows = torch.randn(5, 2, 64).double()
    torch.testing.assert_close(
        output_and_gradients(model, model, windows),
        output_and_gradients(by_definition, model, windows),
    )


def test_the_conv_stack_equals_1d_layers_in_the_published_order():
    stack = ConvStack(2, 101, [Stage(4, 16, 4, 6), Stage(5)]).double()
    windows = expected = torch.randn(3, 2, 101).double()
    for conv, norm in stack.stages:
        expected = torch.conv1d(
            expected, conv.weight[:, :, 0], conv.bias, conv.stride[1], conv.padding[1]
        )
        expected = nn.functional.batch_norm(expected, None, None, norm.weight, norm.bias, True)
        expected = torch.max_pool1d(expected.relu(), 2)
    torch.testing.assert_close(stack(windows), expected.mT.reshape(3, stack.out_features))


def plain_stack(stack):
    """The same weights in the library's layers."""
    stages = [
        nn.Sequential(*copy.deepcopy([*stage]), nn.ReLU(), nn.MaxPool2d((1, 2)))
        for stage in stack.stages
    ]
    return nn.Sequential(nn.Unflatten(1, (-1, 1)), *stages)


@pytest.mark.parametrize("momentum", [0.1, None])
@pytest.mark.parametrize("channels", [1, 2])
def test_the_conv_stacks_fast_paths_equal_the_librarys_layers(channels, momentum):
    stack = ConvStack(channels, 8202, [Stage(64, 5, 2, 2), Stage(64)]).double()
    for _, norm in stack.stages:
        norm.momentum = momentum
        nn.init.normal_(norm.weight)
        nn.init.normal_(norm.bias)
    plain = plain_stack(stack)
    for training in (True, True, False):
        windows = 3 + torch.randn(9, channels, 8202).double()
        stack.train(training), plain.train(training)
        torch.testing.assert_close(
            output_and_gradients(stack, stack, windows),
            output_and_gradients(lambda x: plain(x).movedim(1, 3).flatten(1), plain, windows),
        )
        torch.testing.assert_close([*stack.buffers()], [*plain.buffers()])


@pytest.mark.parametrize("network", [Cnn1d, CnnLstm, Wdcnn])
def test_in_bf16_faint_unscaled_signals_are_scored_as_they_were_trained_on(network):
    stack = next(m for m in network(1, 2048, 4).modules() if isinstance(m, ConvStack))
    windows = 3e-4 * torch.randn(64, 1, 2048)
    with torch.no_grad(), torch.autocast("cpu"):
        for _, norm in stack.stages:
            norm.momentum = 1
        in_training = stack(windows).float()
        assert (stack.eval()(windows) - in_training).norm() < 0.05 * in_training.norm()


def test_pooling_gives_a_tie_to_the_first_as_the_library_does():
    maps = torch.randint(-2, 3, (8, 64, 1, 2049)).float().to(memory_format=torch.channels_last)
    library = nn.Sequential(nn.MaxPool2d((1, 2)), nn.ReLU())
    torch.testing.assert_close(
        output_and_gradients(pool_and_rectify, library, maps),
        output_and_gradients(library, library, maps),
    )


def test_the_fast_dense_layer_equals_the_librarys():
    layer, features = FastLinear(300, 7), torch.randn(5, 300)
    torch.testing.assert_close(
        output_and_gradients(layer, layer, features),
        output_and_gradients(lambda x: nn.Linear.forward(layer, x), layer, features),
    )


@pytest.mark.parametrize("change", [{}, {"recurrence": "none"}, {"learn_fusion": True}])
def test_mfcnn_grus_fast_path_in_float32_equals_the_path_of_gpus_and_export(change):
    model, windows = MfcnnGru(2, 256, 3, dropout=0, **change), torch.randn(5, 2, 256)
    fast = output_and_gradients(model, model, windows)
    with fast_paths(False):
        library = output_and_gradients(model, model, windows)
    torch.testing.assert_close(fast, library, atol=1e-4, rtol=1e-3)


class MemoryFormats(TorchFunctionMode):
    """Records, for the operands of convolutions and BatchNorm, whether they are row-major."""

    def __init__(self):
        self.row_major = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ in ("conv2d", "batch_norm"):
            for tensor in (arg for arg in args if isinstance(arg, torch.Tensor)):
                # A copy is made for strides that suggest another layout.
                plain = tensor.to(memory_format=torch.contiguous_format) is tensor
                self.row_major.append(plain and tensor.is_contiguous())
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(
    "network",
    [
        *(AlexNet, Cnn1d, CnnLstm, GhostNet, MfcnnGru, MobileNetV2, ResNet1d, Wdcnn),
        lambda *sizes: GhostNet(*sizes, layout="image"),
        lambda *sizes: MfcnnGru(*sizes, recurrence="none", scan="all"),
        lambda inputs, *_: nn.Sequential(SideBySide(inputs, 4, [5, 9]), Upsampling(8, 2, 4096)),
    ],
)
def test_off_the_cpu_maps_and_kernels_are_contiguous(network, channels, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # unknown to meta
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)
    model = network(channels, 4096, 3).to("meta")
    with MemoryFormats() as seen:
        model(torch.empty(4, channels, 4096, device="meta"))
    assert seen.row_major and all(seen.row_major)


def test_fast_dropout_drops_independently_at_the_stated_rate():
    dropout, ones = FastDropout(0.2), torch.ones(200_000)
    first, second = dropout(ones), dropout(ones)
    assert first.unique().tolist() == [0, 1.25]
    assert (first == 0).float().mean() == pytest.approx(0.2, abs=0.004)
    for other in (second, first.roll(1)):
        assert abs(torch.corrcoef(torch.stack([first, other]))[0, 1]) < 0.01
    assert torch.equal(dropout.eval()(ones), ones)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e6])
def test_window_scaling_is_a_z_score_in_any_unit(unit):
    windows = torch.randn(3, 2, 50) + 4
    expected = torch.from_numpy(zscore(windows.numpy(), axis=-1))
    torch.testing.assert_close(WindowScaling()(unit * windows), expected)
    assert not WindowScaling()(torch.zeros(1, 1, 8)).any()
