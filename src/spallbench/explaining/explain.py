"""Explaining a network's decisions on given windows."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from spallbench.dsp.kinematics import PARTS, FaultOrders
from spallbench.errors import InputError, first_line, suggest
from spallbench.explaining.explanation import Explanation
from spallbench.explaining.grad_cam import grad_cam
from spallbench.explaining.integrated_gradients import TOLERANCE, integrated_gradients
from spallbench.explaining.views import Views

METHODS = ("integrated_gradients", "grad_cam")


def explain_windows(
    network: nn.Module,
    windows: np.ndarray,
    fs: float,
    target: ArrayLike | None = None,
    shaft_hz: float | None = None,
    orders: FaultOrders | None = None,
    method: str = "integrated_gradients",
    classes: Sequence[str] | None = None,
    *,
    layer: str | None = None,
    baseline: np.ndarray | None = None,
) -> Explanation:
    """Attribute a classifier's logits to the times and frequencies of its input.

    The network's mode and gradients, and PyTorch's random state, are left as they were.

    Parameters
    ----------
    network
        Any module from (batch, channels, samples) to (batch, classes) logits.
    windows, fs
        An array of (n, channels, samples), and its sampling rate in Hz.
    target
        The class index to explain: one for all, or one for each window. By default, the predicted.
    shaft_hz, orders
        The shaft's speed and the bearing's fault orders. Together they give the fault lines.
    method
        `integrated_gradients` or `grad_cam`.
    classes
        The name of each class.
    layer
        For Grad-CAM, a name from `network.named_modules()`. By default, the last convolutional map
        that has more than one position.
    baseline
        For integrated gradients, what to compare with: one window, or one for each. By default,
        silence.

    Examples
    --------
    >>> from spallbench.models.networks.wdcnn import Wdcnn
    >>> windows = np.random.default_rng(0).normal(size=(2, 1, 2048))
    >>> explain_windows(Wdcnn(1, 2048, 4), windows, 12_000, method="grad_cam").frequency.shape
    (1025,)
    """
    windows = np.asarray(windows)
    _check_arguments(network, windows, fs, method, layer, baseline)
    with _evaluating(network):
        inputs = _tensor_for(network, windows)
        probabilities = _logits(network, inputs).double().softmax(dim=1).numpy()
        labels = _targets(target, probabilities)
        names = [
            str(name) for name in (range(probabilities.shape[1]) if classes is None else classes)
        ]
        if len(names) != probabilities.shape[1]:
            raise InputError(f"classes must name all {probabilities.shape[1]} of the logits.")
        details: dict[str, Any]
        if method == "grad_cam":
            views, layer = grad_cam(network, inputs, labels, layer)
            details = {"layer": layer}
        else:
            start = None if baseline is None else _tensor_for(network, baseline)
            integrals, kind = integrated_gradients(network, inputs, labels, start)
            views = Views(*map(np.stack, zip(*(one.views for one in integrals), strict=True)))
            change = np.array([one.logit_change for one in integrals])
            details = {"logit_change": change, "baseline": kind}
            _warn_if_incomplete(views.time.sum(axis=(1, 2)), change)
    hz = np.fft.rfftfreq(windows.shape[-1], 1 / fs)
    lines = {p: orders.impact_order(p) * shaft_hz for p in PARTS} if orders and shaft_hz else {}
    return Explanation(
        method=method,
        windows=windows,
        target=labels,
        classes=names,
        probability=probabilities[np.arange(len(labels)), labels],
        time=np.arange(windows.shape[-1]) / fs,
        time_attribution=views.time,
        frequency=hz,
        frequency_attribution=views.frequency,
        envelope_frequency=hz.copy(),
        envelope_attribution=views.envelope,
        fault_lines=lines,
        **details,
    )


def _check_arguments(
    network: object, windows: np.ndarray, fs: float, method: str, layer: object, baseline: Any
) -> None:
    if not isinstance(network, nn.Module):
        raise InputError(
            f"Only a PyTorch network has gradients to explain, and {type(network).__name__} is not "
            "one. Choose a network or an autoencoder."
        )
    if method not in METHODS:
        raise InputError(f"The method {method} does not exist. {suggest(method, METHODS)}")
    if windows.ndim != 3 or not windows.size:
        raise InputError(
            f"windows must have the shape (n, channels, samples), not {windows.shape}."
        )
    if not (math.isfinite(fs) and fs > 0):
        raise InputError(f"fs must be a sampling rate above 0, not {fs}.")
    if layer is not None and method != "grad_cam":
        raise InputError("Only the method grad_cam takes a layer. Choose it, or leave layer out.")
    if baseline is not None:
        if method != "integrated_gradients":
            raise InputError("Only the method integrated_gradients takes a baseline.")
        if np.shape(baseline) not in (windows.shape, windows.shape[1:], windows[:1].shape):
            raise InputError(
                f"baseline must have the shape {windows.shape[1:]} or {windows.shape}."
            )
    for name, values in (("windows", windows), ("baseline", baseline)):
        if values is not None and not np.isfinite(values).all():
            raise InputError(
                f"{name} has values that are NaN or infinite. Leave those windows out."
            )


@contextmanager
def _evaluating(network: nn.Module) -> Iterator[None]:
    modes = {module: module.training for module in network.modules()}
    gpus = {parameter.device.index for parameter in network.parameters() if parameter.is_cuda}
    # cuDNN's recurrent layers have no backward pass in evaluation mode.
    cudnn, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        with torch.random.fork_rng(sorted(gpus)), torch.inference_mode(False), torch.enable_grad():
            network.eval()
            yield
    finally:
        torch.backends.cudnn.enabled = cudnn
        for module, training in modes.items():
            module.training = training


def _tensor_for(network: nn.Module, values: np.ndarray) -> torch.Tensor:
    return torch.tensor(np.ascontiguousarray(values)).to(next(network.parameters(), torch.ones(0)))


def _logits(network: nn.Module, windows: torch.Tensor) -> torch.Tensor:
    shape = tuple(windows.shape[1:])
    try:
        with torch.no_grad():
            logits = torch.cat([network(batch) for batch in windows.split(64)]).cpu()
    except (RuntimeError, ValueError, TypeError) as error:
        raise InputError(
            f"The network gives no logits for windows of {shape}: {first_line(error)}. "
            "Use the channels and the window that it was trained on."
        ) from error
    if logits.ndim != 2:
        raise InputError(f"The network must give (batch, classes), not {tuple(logits.shape)}.")
    return logits


def _targets(target: ArrayLike | None, probabilities: np.ndarray) -> np.ndarray:
    count, n_classes = probabilities.shape
    labels = probabilities.argmax(axis=1) if target is None else np.asarray(target)
    valid = labels.dtype.kind in "iu" and labels.shape in ((), (count,))
    if not valid or labels.min() < 0 or labels.max() >= n_classes:
        raise InputError(
            f"target must be a class index from 0 to {n_classes - 1}, or one for each of the "
            f"{count} windows."
        )
    return np.broadcast_to(labels, count).astype(np.int64)


def _warn_if_incomplete(sums: np.ndarray, change: np.ndarray) -> None:
    # Against the mean too, since a logit that hardly moves has a large relative error.
    allowed = 2.5 * TOLERANCE * np.maximum(np.abs(change), np.abs(change).mean()) + 1e-5
    if missed := np.count_nonzero(~(np.abs(sums - change) <= allowed)):
        warnings.warn(
            f"For {missed} of {len(change)} windows, the attributions miss the logit's change by "
            f"over {2.5 * TOLERANCE:.0%}. Give a baseline, such as a healthy window.",
            stacklevel=3,
        )
