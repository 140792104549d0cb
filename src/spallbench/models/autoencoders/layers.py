"""The layers of an encoder, each with the map that undoes it."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import nn

from spallbench.models.autoencoders.convolutions import STRIDE, SideBySide, Upsampling

Shape = tuple[int, ...]  # of one sample: (channels, length), or (features,) after a dense layer


class Maps(NamedTuple):
    """Neither has an activation. `down(copies)` makes an encoder for `copies` codes at once."""

    down: Callable[[int], nn.Module]
    up: nn.Module
    shape: Shape


def dense(shape: Shape, size: int) -> Maps:
    inputs = math.prod(shape)
    return Maps(
        lambda copies: nn.Sequential(nn.Flatten(), nn.Linear(inputs, copies * size)),
        nn.Sequential(nn.Linear(size, inputs), nn.Unflatten(1, shape)),
        (size,),
    )


def convolutional(kernels: Sequence[int], shape: Shape, size: int) -> Maps:
    """The kernels share the `size` channels, and shorten the signal to a quarter."""
    channels, length = shape
    if size % len(kernels):
        raise ValueError(f"each of sizes must be a multiple of {len(kernels)}")
    return Maps(
        lambda copies: SideBySide(channels, copies * size // len(kernels), kernels),
        Upsampling(size, channels, length),
        (size, -(-length // STRIDE)),
    )


def recurrent(shape: Shape, size: int) -> Maps:
    """An LSTM that sums up the sequence in its last state. Any later layer is dense."""
    if len(shape) == 1:
        return dense(shape, size)
    return Maps(lambda copies: LstmDown(shape[0], size, copies), LstmUp(size, *shape), (size,))


class LstmDown(nn.Module):
    def __init__(self, channels: int, size: int, copies: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, size, batch_first=True)
        self.output = nn.Linear(size, copies * size)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.output(self.lstm(inputs.mT)[0][:, -1])


class LstmUp(nn.Module):
    """Unrolls the sequence backwards, so that it starts with what the encoder saw last."""

    def __init__(self, size: int, channels: int, length: int) -> None:
        super().__init__()
        self.lstm, self.output = nn.LSTM(size, size, batch_first=True), nn.Linear(size, channels)
        self.length = length

    def forward(self, code: torch.Tensor) -> torch.Tensor:
        states, _ = self.lstm(code[:, None].expand(-1, self.length, -1))
        return self.output(states.flip(1)).mT


ENCODERS: dict[str, Callable[[Shape, int], Maps]] = {
    "dense": dense,
    "conv": partial(convolutional, [9]),
    "multiscale": partial(convolutional, [5, 9, 17, 33]),
    "lstm": recurrent,
}


class Activation(NamedTuple):
    apply: Callable[[torch.Tensor], torch.Tensor]
    slope: Callable[[torch.Tensor], torch.Tensor]  # from its output


ACTIVATIONS = {
    "relu": Activation(torch.relu, torch.sign),
    "sigmoid": Activation(torch.sigmoid, lambda output: output * (1 - output)),
    "linear": Activation(lambda inputs: inputs, torch.ones_like),
}


class Code(NamedTuple):
    value: torch.Tensor
    log_variance: torch.Tensor | None = None  # of a Gaussian code, whose mean is `value`

    def sample(self) -> torch.Tensor:
        if self.log_variance is None:
            return self.value
        return self.value + torch.randn_like(self.value) * (self.log_variance / 2).exp()


class Layer(nn.Module):
    """A one-layer autoencoder. Its decoder ends in `below`, the activation that made its input."""

    def __init__(self, maps: Maps, activation: str, below: str) -> None:
        super().__init__()
        self.gaussian, self.shape = activation == "gaussian", maps.shape
        self.activation = ACTIVATIONS["linear" if self.gaussian else activation]
        self.encoder, self.decoder = maps.down(1 + self.gaussian), maps.up
        self.below = ACTIVATIONS[below]

    def forward(self, inputs: torch.Tensor) -> Code:
        outputs = self.activation.apply(self.encoder(inputs).float())
        # Interleaved, so that each kernel of a multi-scale layer gives both.
        return Code(outputs[:, ::2], outputs[:, 1::2]) if self.gaussian else Code(outputs)

    def decode(self, code: torch.Tensor) -> torch.Tensor:
        return self.below.apply(self.decoder(code).float())
