"""Keeps CUDA from computing with fewer digits than a job's precision says."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence


@contextmanager
def true_precision(module: nn.Module, device: str) -> Iterator[None]:
    """On CUDA, float32 is not TF32, and every recurrent layer of `module` runs in float32.

    Under autocast, cuDNN would run those in fp16, whose small gradients vanish without scaling.
    """
    if device != "cuda":
        yield
        return
    layers = [layer for layer in module.modules() if isinstance(layer, nn.RNNBase)]
    for layer in layers:
        layer.forward = partial(_without_autocast, layer.forward)
    try:
        with _without_tf32():
            yield
    finally:
        for layer in layers:
            del layer.forward


@contextmanager
def _without_tf32() -> Iterator[None]:
    # PyTorch has an older and a newer set of switches, and raises an error if they disagree.
    backends: Any = torch.backends
    cudnn = backends.cudnn
    parts = backends.cuda.matmul, backends.mkldnn.matmul, cudnn.conv, cudnn.rnn
    before = [part.fp32_precision for part in parts]
    torch.set_float32_matmul_precision("highest")
    cudnn.allow_tf32 = False
    cudnn.conv.fp32_precision = cudnn.rnn.fp32_precision = "ieee"
    try:
        yield
    finally:
        on_gpu, on_cpu, convolutions, _ = before
        if on_gpu == "tf32":
            torch.set_float32_matmul_precision("medium" if on_cpu == "bf16" else "high")
        cudnn.allow_tf32 = convolutions == "tf32"
        for part, precision in zip(parts, before, strict=True):
            part.fp32_precision = precision


def _without_autocast(forward: Callable[..., Any], *inputs: Any, **named: Any) -> Any:
    with torch.autocast("cuda", enabled=False):
        return forward(*_widened(inputs), **{key: _widened(value) for key, value in named.items()})


def _widened(value: Any) -> Any:
    """Undoes the autocast of earlier layers."""
    if isinstance(value, PackedSequence):
        return value._replace(data=_widened(value.data))
    if isinstance(value, tuple | list):
        return tuple(map(_widened, value))
    if isinstance(value, torch.Tensor) and value.dtype in (torch.bfloat16, torch.float16):
        return value.float()
    return value
