"""The vibration of one random machine: its sources, and their paths to the sensor."""

import numpy as np
from scipy import fft

from spallbench.dsp.kinematics import PARTS, FaultOrders

OTHER = "other"  # strong impacts that follow none of this bearing's orders
_MOST_SAMPLES = 1 << 17
# A source's strength is its power over the rest in its best octave, in dB, or that over the whole
# spectrum plus this much.
_WHOLE_BONUS = 5
_FAINT, _DAMAGED = (-18, -4), (0, 24)
# For each part: how often a sound bearing is modulated at its order, and how deeply at most, in
# one band and overall. These bound what the sound bearings of CWRU and IMS show.
_BREATHING = {
    "inner": (0.35, 0.2, 0.17),
    "outer": (0.6, 0.42, 0.15),
    "ball": (0.1, 0.1, 0.05),
    "cage": (0.45, 0.7, 0.28),
}


class RandomRig:
    """A machine whose bearing, speed and structure are drawn from `rng`.

    Sources are made as spectra, so that each can have its own path to the sensor.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        balls = int(rng.integers(7, 11) if self._maybe(0.65) else rng.integers(11, 23))
        # The rolling elements fill from half to nine tenths of the pitch circle.
        self.orders = FaultOrders.from_geometry(balls, np.pi * rng.uniform(0.5, 0.85), balls)
        self.samples_per_rev = self._between(11 * self.orders.bpfi, 8000)
        length = min(self._between(12, 330) * self.samples_per_rev, _MOST_SAMPLES)
        self.length = fft.next_fast_len(int(length), real=True)
        self.revolutions = self.length / self.samples_per_rev
        drift = self._between(2e-5, 1e-2) * self._wander(self._between(30, 300))
        self.angle = np.cumsum(1 + drift) / self.samples_per_rev  # in revolutions
        self.slip = 1 + np.clip(rng.normal(-0.002, 0.005), -0.015, 0.015)
        self.frequencies = fft.rfftfreq(self.length).astype(np.float32)
        self.structure = self._resonances(int(rng.integers(2, 7)))

    def record(self, faults: tuple[str, ...]) -> np.ndarray:
        """Its vibration with these `faults`, each a part or `OTHER`."""
        rng = self.rng
        slope = (1 + self.frequencies / self._between(0.005, 0.3)) ** -rng.uniform(0, 1.5)
        shape = self.structure * slope
        rest = self._noise() * (shape + self._between(0.003, 0.5) * np.median(shape))
        rest = self._breathing(rest)
        for source, strengths in self._disturbances():
            rest = rest + self._heard(source, rest, rng.uniform(*strengths))
        # The parts of a compound fault differ by little, or one would hide the other.
        strength = _DAMAGED[0] + np.ptp(_DAMAGED) * rng.beta(1, 1.5)
        spectrum = rest + sum(
            self._heard(self._fault(part), rest, max(strength - rng.uniform(0, 8), _DAMAGED[0]))
            for part in faults
        )
        if self._maybe(0.3):  # the sensor's or recorder's band ends early
            spectrum = spectrum / (1 + (self.frequencies / rng.uniform(0.25, 0.45)) ** 12)
        samples = fft.irfft(spectrum, self.length)
        samples = samples / samples.std() + self._tones()
        return (samples + self._between(1e-3, 0.05) * self._white()).astype(np.float32)

    def _breathing(self, noise: np.ndarray) -> np.ndarray:
        """The passing balls vary a sound bearing's load, and with it the noise of rolling."""
        samples, power = fft.irfft(noise, self.length), np.abs(noise) ** 2
        power[self.frequencies < 0.03] = 0
        for part, (share, in_band, overall) in _BREATHING.items():
            if not self._maybe(share):
                continue
            low = self._between(0.025, 0.4)
            band = (self.frequencies > low) & (self.frequencies < low * self._between(1.3, 6))
            deepest = min(in_band, overall * power.sum() / power[band].sum())
            sizes = self.rng.uniform(0.2, 1, 4) * self.rng.uniform(0.4, 1) ** np.arange(4)
            sizes *= deepest * self.rng.uniform(0.3, 1) / np.linalg.norm(sizes)
            order = self._true_order(part)
            swing = sum(float(size) * self._sine(k * order) for k, size in enumerate(sizes, 1))
            noise = noise + band * fft.rfft(samples * swing)
        return noise

    def _disturbances(self) -> list[tuple[np.ndarray, tuple[int, int]]]:
        rng, found = self.rng, []
        for part, share in zip(PARTS, (0.3, 0.3, 0.1, 0.2), strict=True):
            if self._maybe(share):  # no surface is perfect
                found.append((self._impacts_of(part, rough=False), _FAINT))
        if self._maybe(0.5):  # looseness, a rub or a coupling
            order = rng.choice([1, 2, 3, 4], p=[0.7, 0.2, 0.05, 0.05])
            knocks = self._impacts(order, jitter=0, width=self._between(0.005, 0.2))
            found.append((knocks * self._load_zone(1, rng.uniform(0, 0.8)), (-15, 8)))
        if self._maybe(0.2):  # the motor's field, at twice the mains frequency
            field = 2 * rng.integers(1, 4) / rng.uniform(0.96, 0.995)
            order = field if self._maybe(0.6) else self._between(1.5, 12)
            found.append((self._impacts(order, 0, self._between(0.02, 0.3)), (-15, -2)))
        if self._maybe(0.3):
            found.append((self._stray_knocks(), (-25, -3)))
        return found

    def _fault(self, part: str) -> np.ndarray:
        if part != OTHER:
            return self._impacts_of(part, rough=True)
        if self._maybe(0.35):
            return self._stray_knocks()
        if self._maybe(0.3):  # a valve, a changing load, or a loose cable
            gate = self._wander(self._between(3, 100))
            return self._white() * (gate >= np.quantile(gate, self.rng.uniform(0.1, 0.9)))
        known = np.outer([self.orders.impact_order(part) for part in PARTS[:3]], [1 / 3, 1 / 2, 1])
        while np.abs(known / (order := self._between(1.3, 2 * self.orders.bpfi)) - 1).min() < 0.06:
            pass
        load_zone = self._load_zone(1, self.rng.choice([0, 1.0]))
        return self._impacts(order, self._between(1e-4, 0.01), 0) * load_zone

    def _true_order(self, part: str) -> float:
        """A slipping cage slows the outer race's impacts, and quickens the inner's."""
        if part == "inner":
            return self.orders.bpfi + self.orders.bpfo * (1 - self.slip)
        return self.orders.impact_order(part) * self.slip

    def _impacts_of(self, part: str, rough: bool) -> np.ndarray:
        rng, order, cage = self.rng, self._true_order(part), self._true_order("cage")
        # A spall's edge gives a sharp impact, and a worn patch a burst of noise.
        width = self._between(0.01, 0.2) if self._maybe(0.35 if rough else 0.6) else 0
        jitter = self._between(5e-5, 0.02 if rough else 0.005)
        if part == "ball":
            # A ball turns its damage towards the races and away again, and loses its rhythm.
            if rough and self._maybe(0.3):
                jitter, width = 0.2, self._between(0.02, 0.5)
            elif rough:
                jitter = self._between(2e-4, 0.06) if self._maybe(0.6) else rng.uniform(0.02, 0.07)
            contact = np.exp(rng.uniform(0, 1.3) * self._wander(self._between(1, 60)))
            train = self._impacts(order, jitter, width, second=min(rng.uniform(0.3, 1.3), 1))
            return train * contact * self._load_zone(cage, self._between(0.05, 6))
        if part == "cage":
            width = self._between(0.002, 0.1) if self._maybe(0.7) else 0
            return self._impacts(order, jitter / 3, width)
        # Unbalance makes the load turn with the shaft, so an outer race is modulated too.
        depth = self._between(0.05, 5) if part == "inner" else self._between(0.01, 1.5)
        unequal_balls = self._load_zone(cage, self._between(0.01, 0.6))
        return self._impacts(order, jitter, width) * self._load_zone(1, depth) * unequal_balls

    def _impacts(self, order: float, jitter: float, width: float, second: float = 1) -> np.ndarray:
        """`jitter` and `width` are shares of the period. Every other impact has size `second`."""
        rng, count = self.rng, int(1.3 * self.revolutions * order) + 4
        periods = np.cumsum(1 + jitter * rng.standard_normal(count)) - rng.uniform(1, 2)
        periods += self._between(2e-4, 0.03) * rng.standard_normal(count)
        times = np.interp(periods / order, self.angle, np.arange(self.length), left=-1, right=-1)
        sizes = rng.lognormal(sigma=self._between(0.02, 0.7), size=count)
        sizes[::2] *= second
        train = np.bincount(times[times >= 0].astype(int), sizes[times >= 0], self.length)
        if not width:
            return train
        blur = np.exp(-2 * (np.pi * width * self.samples_per_rev / order * self.frequencies) ** 2)
        return fft.irfft(fft.rfft(train) * blur, self.length) * self._white()

    def _stray_knocks(self) -> np.ndarray:
        count = 1 + int(self._between(0.02, 6) * self.revolutions)
        sizes = self.rng.lognormal(sigma=0.7, size=count)
        return np.bincount(self.rng.integers(self.length, size=count), sizes, self.length)

    def _load_zone(self, order: float, depth: float) -> np.ndarray:
        """Above a depth of 1, the damage is unloaded for part of each turn."""
        return (1 + depth * self._sine(order)).clip(0.02) ** self.rng.uniform(1, 2.5)

    def _heard(self, source: np.ndarray, rest: np.ndarray, strength_db: float) -> np.ndarray:
        path = self._resonances(int(self.rng.integers(1, 4)))
        path = path * self.structure if self._maybe(0.6) else path
        spectrum = fft.rfft(source.astype(np.float32)) * path
        edges = (0.9 * len(rest) * 2 ** (np.arange(-10, 1) / 2)).astype(int)
        # An octave too narrow to carry the fault's lines cannot show it.
        edges = edges[edges >= min(2 * self.orders.bpfi * self.revolutions, edges[-3])]
        added, others = (np.cumsum(np.abs(s) ** 2, dtype=float)[edges] for s in (spectrum, rest))
        octaves = (added[2:] - added[:-2]) / (others[2:] - others[:-2])
        whole = (added[-1] - added[0]) / (others[-1] - others[0]) * 10 ** (_WHOLE_BONUS / 10)
        return spectrum * float(np.sqrt(10 ** (strength_db / 10) / max(*octaves, whole, 1e-30)))

    def _tones(self) -> np.ndarray:
        rng, tones = self.rng, np.zeros(self.length, np.float32)
        lines: dict[float, float] = {}
        if self._maybe(0.85):
            size = self._between(0.01, 3)
            lines |= {k: size * rng.lognormal(sigma=1) / k for k in range(1, 9)}
        if self._maybe(0.5):
            mains, size = self._between(0.8, 6), self._between(0.01, 2)
            lines |= {k * mains: size / k for k in (1, 2, 3, 5)}
        if self._maybe(0.5):
            lines |= {self.orders.impact_order(p): self._between(0.01, 0.3) for p in PARTS[:2]}
        for order, size in lines.items():
            tones += size * self._sine(order)
        for _ in range(rng.integers(3)):  # gear mesh, or a drive's switching
            order = round(self._between(11, 0.4 * self.samples_per_rev))
            beat = 1 if self._maybe(0.6) else self._between(0.2, 8)
            sidebands = 1 + rng.uniform(0, 1) * self._sine(beat)
            tones += self._between(0.05, 4) * self._sine(order) * sidebands
        return tones

    def _resonances(self, count: int) -> np.ndarray:
        gain = np.full(len(self.frequencies), self._between(0.01, 0.3), np.float32)
        for _ in range(count):
            centre, quality = self._between(0.02, 0.45), self._between(2, 25)
            detuning = quality * 2 * (self.frequencies / centre - 1)
            gain += self._between(0.2, 1) / np.sqrt(1 + detuning**2)
        return gain

    def _wander(self, revolutions: float) -> np.ndarray:
        """Unit noise that changes over so many revolutions."""
        knots = self.rng.standard_normal(int(self.revolutions / revolutions) + 2)
        places = np.arange(self.length) / (self.samples_per_rev * revolutions)
        return np.interp(places, np.arange(len(knots)), knots)

    def _sine(self, order: float) -> np.ndarray:
        cycles = order * self.angle + self.rng.uniform()
        return np.sin((2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32))

    def _white(self) -> np.ndarray:
        return self.rng.standard_normal(self.length, np.float32)

    def _noise(self) -> np.ndarray:
        unsteady = np.exp(self._between(0.005, 0.2) * self._wander(self._between(0.5, 20)))
        return fft.rfft((self._white() * unsteady).astype(np.float32))

    def _between(self, low: float, high: float) -> float:
        """Each octave is as likely."""
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def _maybe(self, share: float) -> bool:
        return self.rng.uniform() < share
