"""The strided convolutions of an autoencoder, each as one channels-last convolution."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from spallbench.models.fast.switch import can_bypass, fast_paths_enabled
from spallbench.models.fast.tensors import as_image, contiguous_off_cpu

STRIDE = 4


class SideBySide(nn.ModuleList):
    """A strided `nn.Conv1d` for each odd kernel, with their channels joined.

    Parameters
    ----------
    inputs, each
        The channels of the input, and of each convolution's output.
    kernels
        The length of each kernel.
    """

    def __init__(self, inputs: int, each: int, kernels: Sequence[int]) -> None:
        super().__init__(nn.Conv1d(inputs, each, k, STRIDE, k // 2) for k in kernels)
        self.widest = max(kernels)

    def forward(self, signals: torch.Tensor) -> torch.Tensor:
        if not (fast_paths_enabled() and all(can_bypass(conv, nn.Conv1d) for conv in self)):
            return torch.cat([conv(signals) for conv in self], dim=1)
        parameters: list[torch.Tensor] = [*self.parameters()]
        kernels = [
            functional.pad(w, [(self.widest - w.shape[2]) // 2] * 2) for w in parameters[::2]
        ]
        return _convolve(signals, torch.cat(kernels), torch.cat(parameters[1::2]), STRIDE)


class Upsampling(nn.ConvTranspose1d):
    """An `nn.ConvTranspose1d` of stride 4, computed as a filter of three taps for each phase.

    Parameters
    ----------
    inputs, outputs
        The channels of the code and of the output.
    length
        The length of the output.
    """

    bias: torch.Tensor

    def __init__(self, inputs: int, outputs: int, length: int) -> None:
        super().__init__(inputs, outputs, 2 * STRIDE + 1, STRIDE, STRIDE, (length - 1) % STRIDE)
        self.length = length

    def forward(self, code: torch.Tensor, output_size: list[int] | None = None) -> torch.Tensor:
        if not fast_paths_enabled():
            return super().forward(code, output_size)
        taps = functional.pad(self.weight, (0, STRIDE - 1)).unflatten(2, (3, STRIDE)).flip(2)
        phases = _convolve(
            code, taps.permute(3, 1, 0, 2).flatten(0, 1), self.bias.repeat(STRIDE), 1
        )
        return phases.mT.unflatten(2, (STRIDE, -1)).flatten(1, 2)[:, : self.length].mT


def _convolve(
    signals: torch.Tensor, kernel: torch.Tensor, bias: torch.Tensor, stride: int
) -> torch.Tensor:
    image, taps = as_image(signals.unsqueeze(2)), contiguous_off_cpu(kernel.unsqueeze(2))
    return functional.conv2d(image, taps, bias, (1, stride), (0, kernel.shape[2] // 2)).squeeze(2)
