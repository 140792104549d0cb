"""The outputs of a network's main layers, for any `nn.Module`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

_MOST_LAYERS = 4


@torch.no_grad()
def layer_outputs(network: nn.Module, signal: torch.Tensor) -> dict[str, torch.Tensor]:
    """The outputs of some of a network's layers for these windows, by name.

    Batch first, then channels. The last layer is left out, since it gives the scores.
    """
    outputs: dict[str, torch.Tensor] = {}

    def keep(name: str, layer: nn.Module, _: Any, output: Any) -> None:
        output = output[0] if isinstance(output, tuple) else output
        if isinstance(output, torch.Tensor) and output.ndim > 1 and len(signal) in output.shape:
            batch_axis = output.shape.index(len(signal))
            channel_axis = -1 if isinstance(layer, nn.RNNBase) or batch_axis == 1 else 1
            outputs[name] = output.movedim((batch_axis, channel_axis), (0, 1)).clone()

    layers = [*_blocks(network, "")][:-1]
    chosen = np.unique(np.linspace(0, len(layers) - 1, min(len(layers), _MOST_LAYERS)).round())
    hooks = [
        layer.register_forward_hook(partial(keep, name))
        for name, layer in (layers[int(index)] for index in chosen)
    ]
    try:
        network.eval()(signal)
    finally:
        for hook in hooks:
            hook.remove()
    return outputs


def _blocks(module: nn.Module, path: str) -> Iterator[tuple[str, nn.Module]]:
    """The members of the outermost containers, and the layers that stand beside those."""
    for name, child in module.named_children():
        if not any(parameter.ndim > 1 for parameter in child.parameters()):
            continue
        repeated = [type(sibling) for sibling in module.children()].count(type(child)) > 1
        if any(map(_is_stack, child.modules())) and not (repeated and _is_stack(module)):
            yield from _blocks(child, f"{path}{name}.")
        else:
            yield f"{path}{name}".removeprefix("model.").removeprefix("features."), child


def _is_stack(module: nn.Module) -> bool:
    weighted = [c for c in module.children() if any(p.ndim > 1 for p in c.parameters())]
    return len(weighted) > 1
