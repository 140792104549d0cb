"""Random changes to training windows."""

from collections.abc import Sequence

import numpy as np

from spallbench.windows.noise import add_noise


def augment(
    windows: np.ndarray,
    gain: Sequence[float] | None,
    snr_db: Sequence[float] | None,
    chance: np.random.Generator,
) -> np.ndarray:
    """Each window draws its own gain and noise level, uniformly from [low, high]."""
    per_window = (len(windows), 1, 1)
    if gain:
        windows = windows * chance.uniform(gain[0], gain[1], per_window).astype(np.float32)
    if snr_db:
        noise = chance.standard_normal(windows.shape, dtype=np.float32)
        windows = add_noise(windows, noise, chance.uniform(snr_db[0], snr_db[1], per_window))
    return windows
