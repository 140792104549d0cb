"""A textbook bearing signal, written apart from both simulators so that it can judge them."""

import numpy as np
from scipy import signal

from spallbench.dsp.kinematics import SKF_6205


def textbook(*parts, fs=16_000, rpm=1500, seconds=3.0, orders=SKF_6205, seed=0):
    """Decaying rings at each part's rate, with shaft harmonics and white noise."""
    chance, shaft_hz = np.random.default_rng(seed), rpm / 60
    time = np.arange(round(seconds * fs)) / fs
    total = chance.standard_normal(len(time))
    total += sum(np.sin(2 * np.pi * k * shaft_hz * time + k) / k for k in range(1, 7))
    ring = np.exp(-np.arange(200) / 15) * np.sin(2 * np.pi * 0.21 * np.arange(200))
    for part in parts:
        rate = shaft_hz * orders.impact_order(part)
        moments = np.cumsum(chance.normal(1, 0.003, int(seconds * rate) - 2)) / rate
        load = 1 + 0.6 * np.cos(2 * np.pi * shaft_hz * orders.load_zone_order(part) * moments)
        train = np.bincount((moments * fs).astype(int), load, len(time))
        rings = signal.fftconvolve(train, ring)[: len(time)]
        total += 2 * rings / rings.std()
    return total
