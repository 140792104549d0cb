import numpy as np
import pytest
from scipy import fft, signal

from spallbench.dsp.envelope import demodulate, hilbert_envelope


@pytest.mark.parametrize("length", [255, 256])
def test_the_whole_bands_envelope_is_scipys(length):
    signals = 1 + np.random.default_rng(0).standard_normal((2, 3, length))
    assert hilbert_envelope(signals) == pytest.approx(np.abs(signal.hilbert(signals)))


def test_a_band_gives_its_modulation_in_fewer_samples():
    phase = 2 * np.pi * np.arange(1024) / 1024
    modulation = 1 + 0.5 * np.cos(4 * phase)
    found = demodulate(fft.rfft(modulation * np.sin(300 * phase))[280:320], 64)
    assert found / found.mean() == pytest.approx(modulation[::16])
