"""What the layers with a fast path for CPUs have in common."""

import torch

# On AMD's processors, PyTorch's own float32 product leaves AVX-512 unused. oneDNN's does not.
_ONEDNN = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx512_f")


def on_fast_path(inputs: torch.Tensor) -> bool:
    """A GPU has fused kernels of its own, and ONNX knows only the library's layers."""
    return inputs.device.type == "cpu" and not torch.compiler.is_exporting()


def as_image(maps: torch.Tensor) -> torch.Tensor:
    """Channels-last on a CPU, which convolves that much faster, and contiguous elsewhere."""
    if maps.device.type == "cpu":
        return maps.to(memory_format=torch.channels_last)
    return contiguous_off_cpu(maps)


def contiguous_off_cpu(tensor: torch.Tensor) -> torch.Tensor:
    """Apple's GPUs compute wrongly with channels-last maps and with sliced kernels."""
    if tensor.device.type == "cpu":
        return tensor
    # With one channel, `contiguous` alone would keep the strides that mean channels-last.
    return tensor.contiguous().to(memory_format=torch.contiguous_format)


def product(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """`left @ right`, without a gradient."""
    if _ONEDNN and left.dtype == torch.float32:
        return torch.ops.mkldnn._linear_pointwise(
            _dense(left), _dense(right.T), None, "none", [], ""
        )
    return left @ right


def _dense(matrix: torch.Tensor) -> torch.Tensor:
    """With gaps between the rows, oneDNN falls back on a loop that is a thousand times slower."""
    return matrix if matrix.T.is_contiguous() else matrix.contiguous()
