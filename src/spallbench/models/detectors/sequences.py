"""The detectors that score sequences of tokens."""

from abc import abstractmethod
from typing import Any

import torch
from pydantic import validate_call

from spallbench.errors import Declined
from spallbench.models.detectors.detector import Detector, Setup, Signals
from spallbench.models.detectors.tokens import RotationTokens, SampleTokens

_PAIRS_AT_ONCE = 1 << 17  # of tokens; keeps attention maps in the processor's cache


class SequenceDetector(Detector):
    """A detector whose score is the mean over a window's sequences, which share no token.

    Parameters
    ----------
    domain : `spectrum` makes a token of a few revolutions, and `waveform` of each sample.
    tokens : in a sequence. It never spans two windows, and is shorter where a window is.
    revolutions : in a spectrum's token; None takes two if the window has room, else one.
    bands : pools a spectrum's bins into so many.
    log : whether to take the amplitudes' logarithm.
    """

    @validate_call  # its arguments come through **, past the harness's own check
    def __init__(
        self,
        setup: Setup,
        domain: str = "spectrum",
        tokens: int = 32,
        revolutions: float | None = None,
        bands: int | None = None,
        log: bool = False,
    ) -> None:
        if domain not in ("spectrum", "waveform") or tokens < 2:
            raise ValueError("domain must be spectrum or waveform, and tokens at least 2")
        spectral = domain == "spectrum"
        cut = RotationTokens(setup, revolutions, bands, log) if spectral else SampleTokens(setup)
        self.available = (setup.window - cut.length) // cut.hop + 1
        if self.available < 2:
            raise Declined(
                f"A window of {setup.window:,} samples holds fewer than two tokens of "
                f"{cut.length:,}. Lower model.revolutions, or provide longer recordings."
            )
        self.length, self.size = min(tokens, self.available), cut.size
        super().__init__(cut.size, crop=cut.length + (self.length - 1) * cut.hop)
        self.tokeniser = cut

    @abstractmethod
    def sequence_scores(self, sequences: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
        """One number for each of (sequences, tokens, features)."""

    def features(self, signals: Signals) -> torch.Tensor:
        return self.tokeniser(signals.windows)

    def score(self, standardised: torch.Tensor, **options: Any) -> torch.Tensor:
        whole = standardised[:, : self.available // self.length * self.length]
        chunks = whole.reshape(-1, self.length, self.size).split(
            _PAIRS_AT_ONCE // self.length**2 + 1
        )
        scores = torch.cat([self.sequence_scores(chunk, **options) for chunk in chunks])
        return scores.view(len(standardised), -1).mean(dim=1, keepdim=True)

    def facts(self) -> dict[str, Any]:
        sequences, dropped = divmod(self.available, self.length)
        counts = {
            "length": self.length,
            "features": self.size,
            "token_samples": self.tokeniser.length,
        }
        return {"sequences": counts | {"per_window": sequences, "tokens_dropped": dropped}}
