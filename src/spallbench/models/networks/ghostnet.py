"""GhostNet (Han et al. 2020)."""

import torch
from torch import nn

from spallbench.models.fast.tensors import at_least_float32
from spallbench.models.networks.image_layers import Residual, WindowImage, global_average
from spallbench.models.networks.network import Network

# Kernel, expanded channels, output channels, squeeze-and-excitation channels, stride.
_BLOCKS = (
    (3, 16, 16, 0, 1),
    (3, 48, 24, 0, 2),
    (3, 72, 24, 0, 1),
    (5, 72, 40, 20, 2),
    (5, 120, 40, 32, 1),
    (3, 240, 80, 0, 2),
    (3, 200, 80, 0, 1),
    (3, 184, 80, 0, 1),
    (3, 184, 80, 0, 1),
    (3, 480, 112, 120, 1),
    (3, 672, 112, 168, 1),
    (5, 672, 160, 168, 2),
    (5, 960, 160, 0, 1),
    (5, 960, 160, 240, 1),
    (5, 960, 160, 0, 1),
    (5, 960, 160, 240, 1),
)


class GhostNet(Network):
    """GhostNet (Han et al. 2020) at width 1.

    With 3 channels and 1000 classes it has the original's 5,182,508 parameters.

    Parameters
    ----------
    in_channels, window, n_classes
        The shape of a window, and the number of logits.
    layout
        `signal` or `image`; see `WindowImage`.
    dropout
        The dropout rate before the head.
    """

    def __init__(
        self,
        in_channels: int,
        window: int,
        n_classes: int,
        layout: str = "signal",
        dropout: float = 0.2,
    ) -> None:
        image, widths = WindowImage(layout, window), [16, *(block[2] for block in _BLOCKS)]
        features = nn.Sequential(
            image,
            image.normed_conv(in_channels, 16, 3, stride=2).append(nn.ReLU()),
            *(_bottleneck(image, n, *block) for n, block in zip(widths, _BLOCKS, strict=False)),
            image.normed_conv(widths[-1], 960, 1).append(nn.ReLU()),
            global_average(),
            nn.Linear(960, 1280),
            nn.ReLU(),
            nn.Dropout(dropout),
        )
        super().__init__(features, nn.Linear(1280, n_classes))


class _Ghost(nn.Module):
    """Half the outputs by a pointwise convolution, and their ghosts by a cheap depthwise one."""

    def __init__(
        self, image: WindowImage, inputs: int, outputs: int, activation: nn.Module
    ) -> None:
        super().__init__()
        half = outputs // 2
        self.primary = image.normed_conv(inputs, half, 1).append(activation)
        self.cheap = image.normed_conv(half, half, 3, groups=half).append(activation)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        primary = self.primary(maps)
        return torch.cat([primary, self.cheap(primary)], dim=1)


class _Hardsigmoid(nn.Hardsigmoid):
    """PyTorch's own has no second derivative, so the gradient flows through its tangent."""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if not inputs.requires_grad or torch.compiler.is_exporting():
            return super().forward(inputs)
        fixed = inputs.detach()
        slope = at_least_float32((fixed.abs() < 3).to(fixed.dtype)) / 6
        return super().forward(fixed) + ((inputs - fixed) * slope).to(inputs.dtype)


class _SqueezeExcitation(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            global_average(),
            nn.Linear(channels, squeezed),
            nn.ReLU(),
            nn.Linear(squeezed, channels),
            _Hardsigmoid(),
        )

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps * self.gate(maps)[..., None, None]


def _bottleneck(
    image: WindowImage,
    inputs: int,
    kernel: int,
    wide: int,
    outputs: int,
    squeezed: int,
    stride: int,
) -> nn.Module:
    branch = nn.Sequential(_Ghost(image, inputs, wide, nn.ReLU()))
    if stride > 1:
        branch.append(image.normed_conv(wide, wide, kernel, stride, groups=wide))
    if squeezed:
        branch.append(_SqueezeExcitation(wide, squeezed))
    branch.append(_Ghost(image, wide, outputs, nn.Identity()))
    if stride == 1 and inputs == outputs:
        return Residual(branch)
    shortcut = image.normed_conv(inputs, inputs, kernel, stride, groups=inputs)
    return Residual(branch, shortcut.append(image.normed_conv(inputs, outputs, 1)))
