import numpy as np
import polars as pl
import pytest
import torch
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence

from spallbench.models.networks.mfcnn_gru import MfcnnGru
from spallbench.tasks.classification.embedding import affinities, kl_gradient, tsne
from spallbench.tasks.classification.layer_outputs import layer_outputs

POINTS = np.random.default_rng(0).normal(size=(90, 12)) + 3 * np.eye(12)[np.arange(90) % 5]
JOINT = _joint_probabilities(squareform(pdist(POINTS, "sqeuclidean")), 20, 0)


def divergence(embedded):
    return _kl_divergence(np.asarray(embedded, float).ravel(), JOINT, 1, 90, 2)


def test_tsne_has_scikit_learns_objective_and_gets_as_low_on_it():
    layer = torch.from_numpy(POINTS)
    joint = affinities([layer, 1000 * layer], 20)
    np.testing.assert_allclose(joint, [squareform(JOINT)] * 2, atol=1e-6)
    gradient = kl_gradient(joint[:1], layer[None, :, :2].float())
    np.testing.assert_allclose(gradient.ravel(), divergence(POINTS[:, :2])[1], atol=1e-5)
    theirs = TSNE(perplexity=20, method="exact", random_state=0).fit(POINTS).kl_divergence_
    assert divergence(tsne([layer], 20)[0])[0] < 1.15 * theirs


def test_layers_come_batch_first_whatever_the_networks_layout():
    network, signal = MfcnnGru(1, 64, 3, width=2), torch.randn(23, 1, 64)
    outputs = layer_outputs(network, signal)
    assert {name: tuple(output.shape) for name, output in outputs.items()} == {
        f"blocks.{block}": (23, 2 << block, 8, 8) for block in range(3)
    }
    pooled = outputs["blocks.2"].mean(dim=(2, 3))
    torch.testing.assert_close(network.head(pooled), network(signal))


def test_the_stored_covariance_is_that_of_the_test_windows(job):
    run = job()
    scores = np.log(
        np.array(pl.read_parquet(run.folder / "predictions.parquet")["scores"].to_list())
    )
    expected = np.cov((scores - scores.mean(axis=1, keepdims=True)).T, bias=True)
    last = pl.read_parquet(run.folder / "layers.parquet").row(-1, named=True)
    assert last["layer"] == "scores" and len(last["x"]) == len(scores)
    assert last["covariance"] == pytest.approx(expected.ravel(), abs=1e-4)


def test_a_network_that_refuses_hooks_still_gets_its_result(job, monkeypatch):
    def refuse(*_):
        raise RuntimeError("not supported on ScriptModules")

    monkeypatch.setattr(torch.nn.Module, "register_forward_hook", refuse)
    assert pl.read_parquet(job().folder / "layers.parquet")["layer"].to_list() == [
        "input",
        "scores",
    ]
