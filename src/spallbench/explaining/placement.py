"""Where each position of a feature map lies in the window, or in its spectrum.

This is measured from receptive fields, so it holds for any strides, padding and input transform.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from scipy import fft, sparse
from torch import nn

from spallbench.explaining.feature_maps import FeatureMap

_PROBES, _ANCHORS = 8, 9  # windows of noise; positions measured along each axis
_LEAST_SPAN = 0.15  # the share of the time or frequency axis that a map must cover


class Placement(NamedTuple):
    """Matrices that spread a map's flattened positions over the samples, and over the bins.

    Each is None if the map does not run along that axis.
    """

    time: sparse.csr_array | None
    frequency: sparse.csr_array | None


def place(network: nn.Module, feature_map: FeatureMap, window: torch.Tensor) -> Placement:
    """The placement of a map, for windows of the shape and level of `window`."""
    generator, samples = torch.Generator().manual_seed(0), window.shape[-1]
    noise = torch.randn(_PROBES, *window.shape, generator=generator).to(window)
    probes = (noise * (window.std() or 1)).requires_grad_()
    image = feature_map.as_image(feature_map.run(network, probes)[1])
    if not image.requires_grad:
        return Placement(None, None)
    mixed = (image * torch.randn(*image.shape[:2], 1, 1, generator=generator).to(image)).sum((0, 1))
    rows, columns = (_ReceptiveFields(mixed.sum(dim=other), probes) for other in (1, 0))
    time = frequency = None
    for axis, fields in enumerate((rows, columns)):
        if (matrix := fields.interpolation(fields.over_time)) is not None:
            time = _for_all_positions(matrix, axis, mixed.shape)
        elif (matrix := fields.interpolation(fields.over_frequency)) is not None:
            frequency = _for_all_positions(matrix, axis, mixed.shape)
    if frequency is None and (side := math.isqrt(samples)) ** 2 == samples:
        # The window may be folded row by row into a square.
        down = rows.interpolation(rows.over_time.reshape(-1, side, side).sum(axis=2))
        across = columns.interpolation(columns.over_time.reshape(-1, side, side).sum(axis=1))
        if down is not None and across is not None:
            time = sparse.kron(down, across, "csr")
    return Placement(time, frequency)


class _ReceptiveFields:
    """The power of the input's gradient, for a few positions along one axis of a map."""

    def __init__(self, values: torch.Tensor, probes: torch.Tensor) -> None:
        self.positions = len(values)
        self.anchors = np.unique(np.linspace(0, self.positions - 1, _ANCHORS).round().astype(int))
        gradients = torch.stack(
            [
                torch.autograd.grad(values[i], probes, retain_graph=True, materialize_grads=True)[0]
                for i in self.anchors
            ]
        )
        fields = gradients.cpu().double().numpy()
        self.over_time = (fields**2).sum(axis=(1, 2))
        self.over_frequency = (np.abs(fft.rfft(fields)) ** 2).sum(axis=(1, 2))

    def interpolation(self, power: np.ndarray) -> sparse.csr_array | None:
        """(positions, grid), from each anchor's `power` on a grid; None if they stay in place."""
        size, alive = power.shape[1], power.sum(axis=1) > 0
        anchors, shares = self.anchors[alive], power[alive].cumsum(axis=1)
        if len(anchors) < 2:
            return None
        medians = (shares < shares[:, -1:] / 2).sum(axis=1)
        if np.ptp(medians) < _LEAST_SPAN * size or abs(np.corrcoef(anchors, medians)[0, 1]) < 0.8:
            return None
        if self.positions == size and medians[0] < medians[-1]:
            return sparse.csr_array(sparse.identity(size))
        order = np.argsort(medians, kind="stable")
        position = np.interp(np.arange(size), medians[order], anchors[order])
        below = position.astype(int).clip(max=self.positions - 2)
        weights = np.concatenate([below + 1 - position, position - below])
        places = np.concatenate([below, below + 1]), np.tile(np.arange(size), 2)
        return sparse.csr_array((weights, places), shape=(self.positions, size))


def _for_all_positions(matrix: sparse.csr_array, axis: int, shape: torch.Size) -> sparse.csr_array:
    """Repeats the matrix of the rows (axis 0) or of the columns along the other axis."""
    return matrix[np.indices(shape)[axis].ravel()]
