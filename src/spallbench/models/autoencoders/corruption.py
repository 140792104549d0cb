"""What a denoising autoencoder learns to undo."""

import torch


def corrupt(inputs: torch.Tensor, masking: float, noise: float) -> torch.Tensor:
    """Adds Gaussian noise of deviation `noise`, and zeroes a share `masking` of the values.

    The rest grow to keep the mean, as in dropout; else a clean input would come out too large.
    """
    if noise:
        inputs = inputs + noise * torch.randn_like(inputs)
    if masking:
        inputs = inputs * (torch.rand_like(inputs) >= masking) / (1 - masking)
    return inputs
