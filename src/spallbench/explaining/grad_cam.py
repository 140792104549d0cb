"""Grad-CAM (Selvaraju et al. 2017)."""

import numpy as np
import torch
from torch import nn

from spallbench.errors import InputError, suggest
from spallbench.explaining.feature_maps import FeatureMap, convolutional_layers, feature_map
from spallbench.explaining.placement import Placement, place
from spallbench.explaining.views import Views, weighted_views

_BATCH = 32
_REMEDY = "Use the method integrated_gradients, which works for any network"


def grad_cam(
    network: nn.Module, windows: torch.Tensor, target: np.ndarray, layer: str | None
) -> tuple[Views, str]:
    """The class activation map of each window in all views, and the name of the layer used."""
    name, chosen, placement = _choose(network, windows[0], layer)
    batches = zip(windows.split(_BATCH), torch.tensor(target).split(_BATCH), strict=True)
    cams = np.concatenate([_activation_maps(network, chosen, name, *batch) for batch in batches])
    time, frequency = (None if spread is None else cams @ spread for spread in placement)
    for weights in (time, frequency):
        if weights is not None:  # so that the sum does not depend on the grid
            sums = weights.sum(axis=1, keepdims=True)
            weights *= cams.sum(axis=1, keepdims=True) / np.where(sums > 0, sums, 1)
    return weighted_views(windows.cpu().double().numpy(), time, frequency), name


def _activation_maps(
    network: nn.Module, chosen: FeatureMap, name: str, windows: torch.Tensor, target: torch.Tensor
) -> np.ndarray:
    """(batch, positions): the channels, weighted by their mean gradients, summed and rectified."""
    logits, maps = chosen.run(network, windows.clone().requires_grad_())
    score = logits.gather(1, target.to(logits.device)[:, None]).sum()
    (gradients,) = torch.autograd.grad(score, maps, allow_unused=True)
    if gradients is None:
        raise InputError(f"The logits do not depend on the layer {name}. Name another layer.")
    weights = chosen.as_image(gradients).mean(dim=(2, 3), keepdim=True)
    cams = (weights * chosen.as_image(maps.detach())).sum(dim=1).relu()
    return cams.flatten(1).cpu().double().numpy()


def _choose(
    network: nn.Module, window: torch.Tensor, wanted: str | None
) -> tuple[str, FeatureMap, Placement]:
    layers, candidates = dict(network.named_modules()), convolutional_layers(network, window)
    if wanted is not None and wanted not in layers:
        if f"model.{wanted}" not in layers:  # behind its scaling, a network is named `model`
            choices = candidates or list(layers)[1:]
            raise InputError(f"The network has no layer {wanted}. {suggest(wanted, choices)}")
        wanted = f"model.{wanted}"
    for name in candidates if wanted is None else [wanted]:
        if found := feature_map(network, layers[name], window):
            placement = place(network, found, window)
            if placement.time is not None or placement.frequency is not None:
                return name, found, placement
    if wanted is not None:
        raise InputError(
            f"The layer {wanted} gives no feature map whose positions run along time or "
            "frequency. Name a convolutional layer or block, or leave the layer out."
        )
    raise InputError(
        "Grad-CAM needs a convolutional feature map whose positions run along time or frequency, "
        f"and this network has none. {_REMEDY}, or name a layer that gives such a map."
    )
