import numpy as np
import pytest
import torch
from scipy import stats
from scipy.spatial.distance import cdist, pdist
from torch import distributions

from spallbench.models.autoencoders.autoencoder import Autoencoder
from spallbench.models.autoencoders.corruption import corrupt
from spallbench.models.autoencoders.penalties import mmd
from spallbench.models.autoencoders.stack import Stack
from spallbench.models.fast.strided_conv import SideBySide, Upsampling

INPUTS = torch.randn(9, 2, 6, generator=torch.Generator().manual_seed(0))


def stack_with(penalties, **design):
    torch.manual_seed(0)
    return Stack((2, 6), penalties=penalties, **{"sizes": [4], **design}).eval()


def penalty_of(stack, trained=None):
    """For one sample, as the weights are stated."""
    objective, error = stack.losses(INPUTS, trained)
    return (objective - error / 2).item() * stack(INPUTS, trained.start if trained else 0)[
        0
    ].numel()


def close(expected):
    return pytest.approx(float(expected), rel=1e-3)


@pytest.mark.parametrize(
    ("penalties", "norm"),
    [
        ({"weight_l2": 3}, lambda W: 1.5 * np.linalg.norm(W, "fro") ** 2),
        ({"weight_l21": 3}, lambda W: 3 * sum(np.linalg.norm(row) for row in W)),
        ({"weight_l1": 3, "weight_l2": 2}, lambda W: 3 * np.abs(W).sum() + np.trace(W.T @ W)),
    ],
)
def test_weight_decay_covers_both_matrices_and_no_bias(penalties, norm):
    stack = stack_with(penalties)
    weights = [stack.layer1.encoder[1].weight, stack.layer1.decoder[0].weight]
    assert penalty_of(stack) == close(sum(norm(W.detach().numpy()) for W in weights))


@torch.no_grad()
def test_the_sparsity_penalties_match_scipy_and_numpy():
    stack = stack_with({"sparsity": 2, "sparsity_target": 0.1}, code="sigmoid")
    code = stack(INPUTS).numpy()
    divergences = [stats.entropy([0.1, 0.9], [mean, 1 - mean]) for mean in code.mean(axis=0)]
    assert penalty_of(stack) == close(2 * sum(divergences))
    stack = stack_with({"code_l1": 2}, code="linear")
    assert penalty_of(stack) == close(2 * np.linalg.norm(stack(INPUTS), 1, axis=1).mean())


@pytest.mark.parametrize("activation", ["sigmoid", "relu", "linear"])
@pytest.mark.parametrize("layer", [0, 1])
def test_the_contraction_matches_autograds_jacobian(activation, layer):
    stack = stack_with({"contraction": 2}, sizes=[5, 4], activation=activation, code=activation)
    encode, below = (lambda x: stack.layers[layer](x[None]).value), stack(INPUTS, layer)
    norms = [torch.autograd.functional.jacobian(encode, x).square().sum() for x in below]
    assert penalty_of(stack, range(layer, layer + 1)) == close(2 * torch.stack(norms).mean())


@pytest.mark.parametrize("encoder", ["dense", "multiscale"])
@torch.no_grad()
def test_the_variational_loss_is_the_negative_elbo(encoder):
    stack = stack_with({"prior_kl": 1}, code="gaussian", encoder=encoder).train()
    mean, log_variance = stack.layer1(INPUTS)
    posterior = distributions.Normal(mean, log_variance.exp().sqrt())
    torch.manual_seed(1)
    drawn = mean + posterior.stddev * torch.randn_like(mean)
    likelihood = distributions.Normal(stack.layer1.decode(drawn), 1).log_prob(INPUTS).sum()
    elbo = likelihood - distributions.kl_divergence(posterior, distributions.Normal(0, 1)).sum()
    torch.manual_seed(1)
    assert stack.losses(INPUTS).objective == close(-elbo / INPUTS.numel() - np.log(2 * np.pi) / 2)


def test_the_mmd_matches_its_definition_and_is_unbiased():
    def kernel(distances):
        return (6 / (6 + distances**2)).mean()

    codes, prior = torch.randn(20, 3) + 1, torch.randn(20, 3)
    expected = kernel(pdist(codes)) + kernel(pdist(prior)) - 2 * kernel(cdist(codes, prior))
    assert mmd(codes, prior) == close(expected)
    assert abs(np.mean([mmd(*torch.randn(2, 20, 3)) for _ in range(500)])) < 0.003
    stack = stack_with({"mmd": 50}, code="linear")
    torch.manual_seed(1)
    expected = 50 * mmd(stack(INPUTS).detach(), torch.randn(9, 4))
    torch.manual_seed(1)
    assert penalty_of(stack) == close(expected)


def test_corruption_has_the_stated_size_and_spares_the_target():
    ones = torch.ones(100_000)
    masked = corrupt(ones, masking=0.3, noise=0)
    assert (masked == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert masked.mean() == pytest.approx(1, abs=0.02)
    assert corrupt(ones, masking=0, noise=0.5).std() == pytest.approx(0.5, abs=0.01)
    stack = stack_with({}, noise=2.0).train()
    torch.manual_seed(1)
    expected = (stack.reconstruct(INPUTS + 2 * torch.randn_like(INPUTS)) - INPUTS).square().mean()
    torch.manual_seed(1)
    assert stack.losses(INPUTS).error == expected


@pytest.mark.parametrize("window", [63, 64, 70])
@pytest.mark.parametrize("domain", ["spectrum", "waveform"])
@pytest.mark.parametrize("encoder", ["dense", "conv", "multiscale", "lstm"])
def test_a_reconstruction_has_its_inputs_shape(encoder, domain, window):
    model = Autoencoder(2, window, 3, domain, encoder=encoder, sizes=[8, 4])
    windows = torch.randn(5, 2, window)
    inputs = model.inputs(windows)
    assert model.stack.reconstruct(inputs).shape == inputs.shape and model(windows).shape == (5, 3)
    spectrum = np.abs(np.fft.rfft(windows.numpy()))[..., 1:] / window**0.5
    np.testing.assert_allclose(inputs, windows if domain == "waveform" else spectrum, atol=1e-5)


@pytest.mark.parametrize("length", [1, 37, 38, 39, 40])
def test_the_convolutions_equal_pytorchs_layers(length):
    down, up = SideBySide(2, 3, [5, 9, 17]), Upsampling(9, 2, length)
    signals = torch.randn(4, 2, length)
    code = torch.cat([branch(signals) for branch in down], dim=1)
    torch.testing.assert_close(down(signals), code)
    torch.testing.assert_close(up(code), torch.nn.ConvTranspose1d.forward(up, code))
    assert up(code).shape == signals.shape
