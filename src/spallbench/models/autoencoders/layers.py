"""The layers of an encoder, each with its decoder."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import nn

from spallbench.models.fast.strided_conv import STRIDE, SideBySide, Upsampling
from spallbench.models.fast.tensors import at_least_float32

Shape = tuple[int, ...]  # of one sample: (channels, length), or (features,) after a dense layer


class Coders(NamedTuple):
    """A layer's encoder and decoder without their activations, and the shape of its code.

    `make_encoder(copies)` makes an encoder for `copies` codes at once.
    """

    make_encoder: Callable[[int], nn.Module]
    decoder: nn.Module
    shape: Shape


def dense(shape: Shape, size: int) -> Coders:
    """Dense coders between samples of `shape` and codes of `size` values."""
    inputs = math.prod(shape)
    return Coders(
        lambda copies: nn.Sequential(nn.Flatten(), nn.Linear(inputs, copies * size)),
        nn.Sequential(nn.Linear(size, inputs), nn.Unflatten(1, shape)),
        (size,),
    )


def convolutional(kernels: Sequence[int], shape: Shape, size: int) -> Coders:
    """Convolutional coders. The kernels share the `size` channels, and quarter the length."""
    channels, length = shape
    if size % len(kernels):
        raise ValueError(f"each of sizes must be a multiple of {len(kernels)}")
    return Coders(
        lambda copies: SideBySide(channels, copies * size // len(kernels), kernels),
        Upsampling(size, channels, length),
        (size, -(-length // STRIDE)),
    )


def recurrent(shape: Shape, size: int) -> Coders:
    """LSTM coders, whose code is the last state. Any later layer is dense."""
    if len(shape) == 1:
        return dense(shape, size)
    return Coders(
        lambda copies: _LstmEncoder(shape[0], size, copies), _LstmDecoder(size, *shape), (size,)
    )


class _LstmEncoder(nn.Module):
    def __init__(self, channels: int, size: int, copies: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, size, batch_first=True)
        self.output = nn.Linear(size, copies * size)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.output(self.lstm(inputs.mT)[0][:, -1])


class _LstmDecoder(nn.Module):
    """Unrolls the sequence backwards, so that it starts with what the encoder saw last."""

    def __init__(self, size: int, channels: int, length: int) -> None:
        super().__init__()
        self.lstm, self.output = nn.LSTM(size, size, batch_first=True), nn.Linear(size, channels)
        self.length = length

    def forward(self, code: torch.Tensor) -> torch.Tensor:
        states, _ = self.lstm(code[:, None].expand(-1, self.length, -1))
        return self.output(states.flip(1)).mT


ENCODERS: dict[str, Callable[[Shape, int], Coders]] = {
    "dense": dense,
    "conv": partial(convolutional, [9]),
    "multiscale": partial(convolutional, [5, 9, 17, 33]),
    "lstm": recurrent,
}


class Activation(NamedTuple):
    """An activation function and its derivative."""

    apply: Callable[[torch.Tensor], torch.Tensor]
    slope: Callable[[torch.Tensor], torch.Tensor]  # from its output


def _sigmoid_slope(output: torch.Tensor) -> torch.Tensor:
    return output * (1 - output)


ACTIVATIONS = {
    "relu": Activation(torch.relu, torch.sign),
    "sigmoid": Activation(torch.sigmoid, _sigmoid_slope),
    "linear": Activation(torch.positive, torch.ones_like),
}


class Code(NamedTuple):
    """What a layer encodes a batch to: values, or Gaussian distributions."""

    value: torch.Tensor
    log_variance: torch.Tensor | None = None  # of a Gaussian code, whose mean is `value`

    def sample(self) -> torch.Tensor:
        """A draw from a Gaussian code; any other code itself."""
        if self.log_variance is None:
            return self.value
        return self.value + torch.randn_like(self.value) * (self.log_variance / 2).exp()


class Layer(nn.Module):
    """A one-layer autoencoder.

    Parameters
    ----------
    coders
        Its encoder and decoder.
    activation
        The code's activation, or `gaussian` for a variational layer.
    below
        The activation that made its input, in which the decoder ends.
    """

    def __init__(self, coders: Coders, activation: str, below: str) -> None:
        super().__init__()
        self.gaussian, self.shape = activation == "gaussian", coders.shape
        self.activation = ACTIVATIONS["linear" if self.gaussian else activation]
        self.encoder, self.decoder = coders.make_encoder(1 + self.gaussian), coders.decoder
        self.below = ACTIVATIONS[below]

    def forward(self, inputs: torch.Tensor) -> Code:
        outputs = self.activation.apply(at_least_float32(self.encoder(inputs)))
        # Interleaved, so that each kernel of a multi-scale layer gives both.
        return Code(outputs[:, ::2], outputs[:, 1::2]) if self.gaussian else Code(outputs)

    def decode(self, code: torch.Tensor) -> torch.Tensor:
        """The input that `code` stands for."""
        return self.below.apply(at_least_float32(self.decoder(code)))
