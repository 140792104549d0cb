"""Integrated gradients (Sundararajan, Taly and Yan 2017)."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from spallbench.explaining.views import Views, product_views
from spallbench.models.scaling import WindowScaling

TOLERANCE = 0.02  # of the logit's rise
_STEPS = (64, 256, 1024)  # tried in turn, until the attributions add up
_BATCH = 32
_NOISE_PAIRS = 2


class Integral(NamedTuple):
    """The attributions of one window, and the rise of the logit that they should add up to."""

    views: Views
    logit_change: float


def integrated_gradients(
    network: nn.Module, windows: torch.Tensor, target: np.ndarray, baseline: torch.Tensor | None
) -> tuple[list[Integral], str]:
    """An integral for each window, and the kind of baseline: `given`, `silence` or `noise`."""
    cases = list(zip(windows, target.tolist(), strict=True))
    if baseline is not None:
        starts = baseline.expand_as(windows)[:, None]
        return [_integral(network, *c, s) for c, s in zip(cases, starts, strict=True)], "given"
    with _fixed_scaling(network):
        if not any(_jumps_at_silence(network, window) for window in windows):
            silence = torch.zeros_like(windows[:1])
            return [_integral(network, *case, silence) for case in cases], "silence"
    return [_integral(network, window, label, _noise(window)) for window, label in cases], "noise"


def _integral(
    network: nn.Module, window: torch.Tensor, target: int, baselines: torch.Tensor
) -> Integral:
    """The mean over the straight paths from each of `baselines` to `window`."""
    with torch.no_grad():
        logits = network(torch.cat([window[None], baselines]))[:, target].cpu().double()
    change = float(logits[0] - logits[1:].mean())
    signal, starts = window.cpu().double().numpy(), baselines.cpu().double().numpy()
    for steps in _STEPS:
        gradients = np.stack([_mean_gradient(network, window, target, b, steps) for b in baselines])
        total = ((signal - starts) * gradients).sum() / len(starts)
        if abs(total - change) <= TOLERANCE * abs(change):
            break
    # Apart, since the envelope of their difference would be that of neither.
    gained, lost = product_views(signal, gradients.mean(axis=0)), product_views(starts, gradients)
    return Integral(Views(*(a - b.mean(axis=0) for a, b in zip(gained, lost, strict=True))), change)


def _mean_gradient(
    network: nn.Module, window: torch.Tensor, target: int, baseline: torch.Tensor, steps: int
) -> np.ndarray:
    """By the midpoint rule in the root of the distance: the logit bends most near the baseline."""
    roots = (torch.arange(steps).to(window)[:, None, None] + 0.5) / steps
    total = torch.zeros(window.shape, dtype=torch.float64)
    for batch in roots.split(_BATCH):
        points = torch.lerp(baseline, window, batch**2).requires_grad_()
        logits = network(torch.cat([window[None], points]))[1:, target]
        (gradients,) = torch.autograd.grad(logits.sum(), points)
        total += (2 * batch * gradients).sum(dim=0).cpu()
    return total.numpy() / steps


@contextmanager
def _fixed_scaling(network: nn.Module) -> Iterator[None]:
    """Makes each `WindowScaling` divide a whole batch by the spread of its first window.

    Otherwise it would undo the fading, and the logit would jump at silence and then stay flat.
    """

    def scale(_: nn.Module, inputs: tuple[torch.Tensor], __: torch.Tensor) -> torch.Tensor:
        centred = inputs[0] - inputs[0].mean(dim=-1, keepdim=True)
        spread = centred[:1].detach().std(dim=-1, keepdim=True, correction=0)
        return centred / torch.where(spread > 0, spread, 1)

    with ExitStack() as hooks:
        for layer in network.modules():
            if isinstance(layer, WindowScaling):
                hooks.enter_context(layer.register_forward_hook(scale))
        yield


@torch.no_grad()
def _jumps_at_silence(network: nn.Module, window: torch.Tensor) -> bool:
    """As the logits of a network do that normalises its input in a way of its own."""
    full, faint, silent = network(torch.stack([window, 0.01 * window, 0 * window]))
    return not silent.isfinite().all() or bool((faint - silent).norm() > (full - faint).norm())


def _noise(window: torch.Tensor) -> torch.Tensor:
    """White noise with the window's mean and variance, in pairs of opposite sign that cancel."""
    draws = torch.randn(_NOISE_PAIRS, *window.shape, generator=torch.Generator().manual_seed(0))
    spread, mean = torch.std_mean(window, dim=-1, keepdim=True)
    return mean + spread * torch.cat([draws, -draws]).to(window)
