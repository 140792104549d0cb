"""Memory formats, precision and the matrix product, as each device needs them."""

import torch

# On AMD's processors, PyTorch's own float32 product leaves AVX-512 unused. oneDNN's does not.
_ONEDNN = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx512_f")


def at_least_float32(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor with autocast's half precision undone; float64 stays as it is."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def as_image(maps: torch.Tensor) -> torch.Tensor:
    """The maps channels-last on a CPU, which convolves that much faster; elsewhere row-major."""
    if torch._C._are_functorch_transforms_active():  # vmap knows no memory formats
        return maps
    if maps.device.type == "cpu":
        return maps.to(memory_format=torch.channels_last)
    return contiguous_off_cpu(maps)


def contiguous_off_cpu(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor row-major on a GPU. Apple's err on channels-last maps and sliced kernels."""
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
