"""What the envelope spectra say of each part of a bearing: its lines, and a model's features.

A line's level is the logarithm of its power over the floor, and says that it is there. Its depth
is the share by which it modulates the envelope, and says whether it matters: healthy bearings show
clear but shallow lines at their fault orders.
"""

from typing import Any, NamedTuple

import numpy as np

from spallbench.dsp.kinematics import PARTS, FaultOrders
from spallbench.dsp.order_spectra import Envelopes, envelope_spectra, order_spectra
from spallbench.dsp.shaft_speed import HARMONICS, MOST_ERROR, Speed, refine_speed

FEWEST_REVOLUTIONS = 12  # with fewer, neighbouring fault lines merge
SLIP = 0.017  # also covers small differences between makers' bearings of one type
_HARMONICS = np.array([1, 2, 3])
_WEIGHTS = np.array([1, 0.8, 0.6])


class HarmonicFamily(NamedTuple):
    """A part's first three harmonics, at the order and in the view where they are clearest."""

    order: float  # of the stated speed
    view: int
    levels: np.ndarray
    score: float


class OrderEvidence(NamedTuple):
    """What a window's envelope spectra show at the fault orders."""

    features: np.ndarray
    speed: Speed
    families: dict[str, HarmonicFamily]  # apart from the shaft's harmonics
    depths: dict[str, float]  # of each family, in its view
    envelopes: Envelopes
    chance_level: float  # about the highest score that a family has in noise


def highest_line(orders: FaultOrders) -> float:
    """The highest order at which any part is struck."""
    return max(map(orders.impact_order, PARTS))


def min_samples_per_rev(orders: FaultOrders) -> float:
    """The fewest samples in a revolution that leave room for three harmonics of each line."""
    return 10 * highest_line(orders)


def order_evidence(
    samples: np.ndarray, samples_per_rev: float, orders: FaultOrders
) -> OrderEvidence:
    """The lines of each part in one channel's `samples`, and `order_net`'s features.

    `samples_per_rev` is at the stated speed. The signal's level is ignored.
    """
    centred = samples - samples.mean(dtype=np.float64)
    centred = (centred / (centred.std() or 1)).astype(np.float32)
    revolutions = len(samples) / samples_per_rev
    envelopes = envelope_spectra(centred, samples_per_rev, highest_line(orders))
    tones = order_spectra(centred, revolutions, HARMONICS + 1)
    speed = refine_speed(tones, envelopes.spectra, orders)
    return _FeatureReader(envelopes, speed, orders).evidence(revolutions)


class _FeatureReader:
    """Every measure takes `free`: for each order, 0 where another source explains the line."""

    def __init__(self, envelopes: Envelopes, speed: Speed, orders: FaultOrders) -> None:
        self.envelopes, self.speed, self.orders = envelopes, speed, orders
        self.spectra = spectra = envelopes.spectra
        ratios = spectra.power / spectra.floor
        # The last view is the mean of all, in which a broadband fault stands out best.
        self.levels = np.log(np.vstack([ratios, ratios.mean(axis=0)]).clip(1))
        # Power above the floor, scaled so that its sum over a line is the squared depth.
        excess = (spectra.power - 1.3 * spectra.floor) * spectra.step / spectra.resolution / 1.5
        self.excess = np.vstack([excess, excess.mean(axis=0)])
        self.grid = spectra.orders

    def evidence(self, revolutions: float) -> OrderEvidence:
        everywhere = np.ones(len(self.grid), np.float32)
        shaft_lines = self.speed.ratio * np.arange(1, self.grid[-1])
        off_shaft = self._apart_from(shaft_lines) if self.speed.confirmed else everywhere
        reach = SLIP + MOST_ERROR / 2 * (not self.speed.confirmed)
        families = {part: self._family(part, off_shaft, self.speed.ratio, reach) for part in PARTS}
        features = []
        for part, family in families.items():
            # One fault's harmonics and sidebands can fall on another's lines.
            rival = max(set(PARTS[:3]) - {part}, key=lambda other: (families[other].score, other))
            alone = off_shaft * self._apart_from_family(rival, families[rival], spread=0.004)
            features += [
                *self._describe(part, family, off_shaft),
                *self._in_brief(self._family(part, alone, self.speed.ratio, reach), alone),
                # In case the speed was refined wrongly, or the line lies on a shaft harmonic.
                *self._in_brief(self._family(part, everywhere, 1, MOST_ERROR), everywhere),
            ]
        cage, ball = families["cage"], families["ball"]
        apart = [self._apart_from_family(part, families[part], spread=0.008) for part in PARTS]
        unexplained = off_shaft * np.prod(apart, axis=0) * (self.grid > 1.2)
        view, index = np.unravel_index((self.levels * unexplained).argmax(), self.levels.shape)
        peakedness = np.log(self.envelopes.peakedness * np.pi / 4)
        features += [
            *self._lines(cage.order * np.arange(4, 7), cage.view, off_shaft),
            *self._lines(cage.order * np.arange(10, 16), cage.view, off_shaft),
            *self._lines(ball.order * np.array([0.5, 1.5]), ball.view, off_shaft),
            *self._lines(shaft_lines[:2], -1, everywhere),
            *self._lines(shaft_lines[2:8], -1, everywhere),
            *self._lines(self.grid[[index]], int(view), unexplained),
            *np.sqrt(np.abs([peakedness[0], peakedness[1], peakedness.max()])),
            np.log(self.spectra.floor[0, self.spectra.bins(np.array(highest_line(self.orders)))]),
            np.log(revolutions),
            np.log1p(self.speed.clarity),
        ]
        depths = {
            part: float(self._depths(family.order * _HARMONICS, off_shaft)[family.view])
            for part, family in families.items()
        }
        vector = np.array(features, np.float32)
        segments = max(2 * revolutions * self.spectra.resolution - 1, 1)
        chance_level = 0.7 + 1.3 / np.sqrt(segments)
        return OrderEvidence(vector, self.speed, families, depths, self.envelopes, chance_level)

    def _family(self, part: str, free: np.ndarray, ratio: float, reach: float) -> HarmonicFamily:
        expected = self.orders.impact_order(part) * ratio
        count = 2 * int(3 * expected * reach / self.spectra.step) + 3
        candidates = expected * (1 + np.linspace(-reach, reach, count))
        index = self.spectra.bins(np.outer(candidates, _HARMONICS))
        levels = self.levels[:, index] * free[index]
        scores = levels @ _WEIGHTS / _WEIGHTS.sum()
        # Each view has its own chance peaks, so all of them vote on the order.
        best = int((scores.max(axis=0) + scores[-1]).argmax())
        view = int(scores[:, best].argmax())
        return HarmonicFamily(
            float(candidates[best]), view, levels[view, best], float(scores[view, best])
        )

    def _describe(self, part: str, family: HarmonicFamily, free: np.ndarray) -> list[float]:
        lines = family.order * _HARMONICS
        index, depths = self.spectra.bins(lines), self._depths(lines, free)
        # An outer race's own lack of sidebands is evidence too.
        spacing = self.speed.ratio * (self.orders.load_zone_order(part) or 1)
        sidebands = np.abs(np.add.outer(lines[:2], [-spacing, spacing]).ravel())
        shaft_order = family.order / self.speed.ratio
        return [
            *family.levels,
            *self.levels[-1, index] * free[index],
            self.levels[0, index] * free[index] @ _WEIGHTS,
            *_scaled(np.array([*depths[[family.view, 0, 1, -1]], depths.max()])),
            _scaled(np.median(depths)),
            _scaled(self._depths(lines[:1], free)[family.view]),
            *self._lines(sidebands, family.view, free),
            abs(shaft_order / self.orders.impact_order(part) - 1) / SLIP,
            min(abs(shaft_order - round(shaft_order)) / self.spectra.resolution, 3),
        ]

    def _in_brief(self, family: HarmonicFamily, free: np.ndarray) -> list[float]:
        depths = self._depths(family.order * _HARMONICS, free)
        return [family.score, family.levels[0], *_scaled(depths[[family.view, 0]])]

    def _lines(self, lines: np.ndarray, view: int, free: np.ndarray) -> list[float]:
        index = self.spectra.bins(lines)
        level = (self.levels[view, index] * free[index]).mean()
        return [level, _scaled(self._depths(lines, free)[view])]

    def _depths(self, lines: np.ndarray, free: np.ndarray) -> np.ndarray:
        """In each view. Slip widens a line in proportion to its order."""
        near = 1 - self._apart_from(lines, spread=0.005)
        return np.sqrt((self.excess @ (near * free)).clip(0))

    def _apart_from_family(self, part: str, family: HarmonicFamily, spread: float) -> np.ndarray:
        sides = self.speed.ratio * self.orders.load_zone_order(part) * np.arange(-2, 3)
        count = 3 if part == "cage" else int(self.grid[-1] / family.order) + 1
        lines = np.add.outer(family.order * np.arange(1, count + 1), np.unique(sides))
        return self._apart_from(lines.ravel(), spread)

    def _apart_from(self, lines: np.ndarray, spread: float = 0.001) -> np.ndarray:
        free, half = np.ones(len(self.grid), np.float32), self.spectra.resolution + spread * lines
        ends = self.spectra.bins(lines - half), self.spectra.bins(lines + half)
        for first, last in zip(*ends, strict=True):
            free[first : last + 1] = 0
        return free


def _scaled(depths: Any) -> Any:
    return np.log1p(depths / 0.05)
