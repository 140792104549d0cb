"""The spectrum, as the input of networks."""

import torch


def power_spectrum(signals: torch.Tensor, norm: str | None = None) -> torch.Tensor:
    """Squared magnitudes, without bin 0. Complex `abs` would take longer than the FFT."""
    squares = torch.view_as_real(torch.fft.rfft(signals, norm=norm)).square()
    return squares[..., 1:, 0] + squares[..., 1:, 1]
