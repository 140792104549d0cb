"""White noise at a stated signal-to-noise ratio."""

from functools import lru_cache

import numpy as np
import torch

from spallbench.digests import seed_from

_BLOCK = 1 << 14


def add_noise(
    windows: torch.Tensor, noise: torch.Tensor, snr_db: float | torch.Tensor
) -> torch.Tensor:
    """Scale unit noise to each window and channel. A sensor's offset does not count as power."""
    level = windows.std(dim=-1, keepdim=True, correction=0) * 10 ** (-snr_db / 20)
    return windows + level * noise


def noise_at(seed: int, signal: str, first: int, length: int) -> np.ndarray:
    """Unit noise that depends only on the seed, the signal and each sample's position in it.

    Models with different windows therefore meet the same noise.
    """
    blocks = range(first // _BLOCK, (first + length - 1) // _BLOCK + 1)
    noise = np.concatenate([_block(seed, signal, index) for index in blocks])
    return noise[first % _BLOCK :][:length]


@lru_cache(maxsize=64)
def _block(seed: int, signal: str, index: int) -> np.ndarray:
    rng = np.random.default_rng(seed_from("test noise", seed, signal, index))
    return rng.standard_normal(_BLOCK, dtype=np.float32)
