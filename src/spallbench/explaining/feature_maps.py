"""Finding a network's convolutional feature maps, and reading them as images."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import nn

from spallbench.models.fast.column_conv import SWAP_IMAGE_AXES


class FeatureMap(NamedTuple):
    """A layer, and how to read its output as (batch, channels, rows, columns)."""

    layer: nn.Module
    as_image: Callable[[torch.Tensor], torch.Tensor]

    def run(self, network: nn.Module, windows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The network's logits, and the layer's output on the way."""
        outputs = []

        def keep(_: nn.Module, __: Any, output: torch.Tensor) -> torch.Tensor:
            outputs.append(output)
            return output.clone()  # the next layer may work in place

        with self.layer.register_forward_hook(keep):
            return network(windows), outputs[-1]


def convolutional_layers(network: nn.Module, window: torch.Tensor) -> list[str]:
    """The layers whose outputs are convolutional maps, by name, the last to finish first.

    They are the convolutions, the blocks that hold one, and the normalisations and activations
    that directly follow those. Maps of a single position are left out.
    """
    names: list[str] = []
    latest: Any = None

    def note(name: str, layer: nn.Module, inputs: tuple, output: Any) -> None:
        nonlocal latest
        if not isinstance(output, torch.Tensor) or output.shape[2:].numel() == 1:
            return
        follows = bool(inputs) and inputs[0] is latest and inputs[0].shape == output.shape
        if follows or _convolves(layer):
            if output is latest:  # a block stands for its last layer
                names.pop()
            names.append(name)
            latest = output

    if _convolves(network):
        with ExitStack() as hooks, torch.no_grad():
            for name, layer in network.named_modules():
                hooks.enter_context(layer.register_forward_hook(partial(note, name)))
            network(window.expand(2, -1, -1).clone())
    return list(dict.fromkeys(reversed(names)))


def feature_map(network: nn.Module, layer: nn.Module, window: torch.Tensor) -> FeatureMap | None:
    """The output of `layer` as a map; None if it has no channels and positions."""
    outputs: list[Any] = []
    with layer.register_forward_hook(lambda *call: outputs.append(call[2])), torch.no_grad():
        for batch in (2, 3):  # the axis that grows is the batch's
            network(window.expand(batch, -1, -1).clone())
    if not outputs or not isinstance(outputs[0], torch.Tensor):
        return None
    two, three = outputs[len(outputs) // 2 - 1].shape, outputs[-1].shape
    grown = [axis for axis, (a, b) in enumerate(zip(two, three, strict=True)) if a != b]
    if len(two) not in (3, 4):
        return None
    if grown == [0] and two[0] == 2:
        return FeatureMap(layer, lambda maps: maps if maps.ndim == 4 else maps.unsqueeze(2))
    if grown == [len(two) - 1]:  # MFCNN-GRU's (columns, channels, rows, batch), perhaps flattened
        rows = two[2:].numel() // 2
        return FeatureMap(
            layer, lambda maps: maps.flatten(2).unflatten(2, (rows, -1)).permute(SWAP_IMAGE_AXES)
        )
    return None


def _convolves(module: nn.Module) -> bool:
    return any(isinstance(layer, nn.Conv1d | nn.Conv2d) for layer in module.modules())
