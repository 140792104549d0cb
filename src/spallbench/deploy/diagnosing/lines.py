"""The evidence that a person can check: the refined speed, and each part's line."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spallbench.deploy.diagnosing.diagnosis import Diagnosis, Line, Spectrum
from spallbench.dsp.kinematics import PARTS, FaultOrders
from spallbench.dsp.order_evidence import (
    FEWEST_REVOLUTIONS,
    OrderEvidence,
    order_evidence,
    shortest_turn,
)

_MOST_REVOLUTIONS = 320  # in a window; the speed is refined for each
_FAINTEST_DEPTH = 0.1  # of the lines behind a named part
_DECIBELS = 10 / np.log(10)


class Reading(NamedTuple):
    """A window, and what it shows at the stated speed."""

    samples: np.ndarray
    fs: float
    rpm: float
    orders: FaultOrders
    evidence: OrderEvidence

    @classmethod
    def of(cls, samples: np.ndarray, fs: float, rpm: float, orders: FaultOrders) -> "Reading":
        return cls(samples, fs, rpm, orders, order_evidence(samples, 60 * fs / rpm, orders))


def obstacle(length: int, fs: float, rpm: float, orders: FaultOrders) -> str | None:
    """Why such a recording cannot show fault lines."""
    turn = 60 * fs / rpm
    if length < FEWEST_REVOLUTIONS * turn:
        return (
            f"it holds {length / turn:.1f} revolutions at {rpm:g} rpm, and {FEWEST_REVOLUTIONS} "
            f"are needed; best record {60 * 60 / rpm:.1f} s or more"
        )
    if turn < shortest_turn(orders):
        return (
            f"a rate of {fs:g} Hz is too low for this bearing at {rpm:g} rpm; record at "
            f"{shortest_turn(orders) * rpm / 60:.0f} Hz or more"
        )
    return None


def order_windows(stretches: Sequence[np.ndarray], turn: float) -> list[np.ndarray]:
    """Equal windows that cover each stretch with enough revolutions."""
    windows: list[np.ndarray] = []
    for samples in stretches:
        if len(samples) >= FEWEST_REVOLUTIONS * turn:
            count = int(np.ceil(len(samples) / turn / _MOST_REVOLUTIONS))
            windows.extend(samples[: len(samples) // count * count].reshape(count, -1))
    return windows


def shows(evidence: OrderEvidence, name: str) -> bool:
    """A damaged ball may lose its own rhythm, and keep that of the cage."""
    return name not in PARTS or any(
        evidence.depths[part] >= _FAINTEST_DEPTH
        and evidence.families[part].score >= evidence.chance_level
        for part in (("ball", "cage") if name == "ball" else (name,))
    )


def with_lines(found: Diagnosis, reading: Reading, refined: bool) -> Diagnosis:
    _, fs, rpm, orders, evidence = reading
    ratio, envelopes = evidence.speed.ratio if refined else 1.0, evidence.envelopes

    def view_of(part: str) -> int:
        """The mean of all views has no band of its own; the whole band stands for it."""
        return evidence.families[part].view % len(envelopes.bands)

    lines = [
        Line(
            part=part,
            expected_order=orders.impact_order(part),
            order=family.order / ratio,
            hz=family.order * rpm / 60,
            harmonics_db=(_DECIBELS * family.levels).tolist(),
            depth=evidence.depths[part],
            band_hz=(fs * envelopes.bands[view_of(part)]).tolist(),
        )
        for part, family in evidence.families.items()
    ]
    named: Sequence[str] = [part for part in found.faults if part in PARTS]
    view = view_of(named[0]) if named else 0
    spectra, band = envelopes.spectra, (fs * envelopes.bands[view]).tolist()
    spectrum = Spectrum(spectra.orders / ratio, np.sqrt(spectra.power[view]), band)
    return replace(found, rpm=rpm * ratio, rpm_refined=refined, lines=lines, spectrum=spectrum)
