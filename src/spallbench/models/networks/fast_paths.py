"""What the layers with a backward pass of their own have in common."""

import torch

# On AMD's processors, PyTorch's own float32 product leaves AVX-512 unused. oneDNN's does not.
_ONEDNN = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx512_f")


def on_fast_path(inputs: torch.Tensor) -> bool:
    """A GPU has fused kernels of its own, and ONNX knows only the library's layers."""
    return inputs.device.type == "cpu" and not torch.compiler.is_exporting()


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
