"""Exact t-SNE (van der Maaten and Hinton 2008) of several layers at once.

For a few hundred windows this takes a tenth of scikit-learn's time, so every job can afford it.
"""

import math
from collections.abc import Sequence

import torch

_STEPS, _EARLY_STEPS, _EXAGGERATION, _RATE = 300, 75, 4.0, 50.0


def tsne(layers: Sequence[torch.Tensor], perplexity: float) -> torch.Tensor:
    """The t-SNE of each layer's (windows, features), as (layers, windows, 2)."""
    joint = affinities(layers, perplexity)
    shape = (*joint.shape[:2], 2)
    points = 1e-2 * torch.randn(shape[1:], generator=torch.Generator().manual_seed(0)).expand(shape)
    velocity, gains = torch.zeros(shape), torch.ones(shape)
    for step in range(_STEPS):
        early = step < _EARLY_STEPS
        gradient = kl_gradient(joint * _EXAGGERATION if early else joint, points)
        gains = torch.where(gradient * velocity < 0, gains + 0.2, gains * 0.8).clamp_min_(0.01)
        velocity = (0.5 if early else 0.8) * velocity - _RATE * gains * gradient
        points = points + velocity
    return points


def affinities(layers: Sequence[torch.Tensor], perplexity: float) -> torch.Tensor:
    """The joint probabilities of being neighbours, (layers, windows, windows)."""
    centred = [layer.double() - layer.double().mean(dim=0) for layer in layers]
    distances = torch.stack([torch.cdist(layer, layer).square() for layer in centred])
    distances = (distances / distances.mean(dim=(1, 2), keepdim=True).clamp_min(1e-300)).float()
    distances.diagonal(dim1=1, dim2=2).fill_(1e20)
    log_precision = torch.zeros(*distances.shape[:2], 1)
    for halvings in range(20):
        given = (-distances * log_precision.exp()).softmax(dim=2)
        entropy = torch.special.entr(given).sum(dim=2, keepdim=True)
        log_precision += (entropy - math.log(perplexity)).sign() * 8 / 2**halvings
    return (given + given.mT) / (2 * given.shape[1])


def kl_gradient(joint: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """The gradient of t-SNE's loss at `points`, (layers, windows, 2), given affinities `joint`."""
    squares, ones = points.square().sum(dim=2, keepdim=True), torch.ones_like(points[..., :1])
    # One product gives 1 + |a - b|² for every pair.
    left = torch.cat([points, squares + 1, ones], 2)
    right = torch.cat([-2 * points, ones, squares], 2)
    kernel = (left @ right.mT).reciprocal_()
    kernel.diagonal(dim1=1, dim2=2).zero_()
    forces = torch.addcmul(joint, kernel, -1 / kernel.sum(dim=(1, 2), keepdim=True)).mul_(kernel)
    return 4 * (forces.sum(dim=2, keepdim=True) * points - forces @ points)
