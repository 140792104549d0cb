"""Random changes to training windows."""

from collections.abc import Sequence

import torch

from spallbench.datamodule.noise import add_noise


def augment(
    windows: torch.Tensor,
    gain: Sequence[float] | None,
    snr_db: Sequence[float] | None,
    rng: torch.Generator,
) -> torch.Tensor:
    """The windows with a random gain and white noise.

    Each window draws its own gain and noise level, uniformly from [low, high].
    """

    def drawn(bounds: Sequence[float]) -> torch.Tensor:
        return windows.new_empty(len(windows), 1, 1).uniform_(*bounds, generator=rng)

    if gain:
        windows = windows * drawn(gain)
    if snr_db:
        noise = torch.empty_like(windows).normal_(generator=rng)
        windows = add_noise(windows, noise, drawn(snr_db))
    return windows
