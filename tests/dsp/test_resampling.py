import numpy as np
import pytest
from scipy.signal import welch

from spallbench.dsp.resampling import FILTER_REACH, resampled_length, to_common_rate


def tone(hz, fs):
    return np.sin(2 * np.pi * hz * np.arange(fs) / fs)


@pytest.mark.parametrize("fs", [12_000, 25_600, 48_000, 48_828])
def test_a_tone_in_the_pass_band_keeps_amplitude_and_phase(fs):
    result = to_common_rate(tone(4700, fs), fs, 12_000)
    assert len(result) == resampled_length(fs, fs, 12_000) == 12_000
    np.testing.assert_allclose(result[100:-100], tone(4700, 12_000)[100:-100], atol=1e-3)


@pytest.mark.parametrize("hz", [5500, 6100, 6700, 9000, 23_000])
def test_nothing_above_the_stop_edge_survives_or_aliases(hz):
    assert np.abs(to_common_rate(tone(hz, 48_000), 48_000, 12_000)[100:-100]).max() < 3e-4


def test_the_spectrum_does_not_reveal_the_original_rate():
    rng = np.random.default_rng(0)
    spectra = []
    for fs in (12_000, 48_000):
        white = np.sqrt(fs) * rng.standard_normal(30 * fs)
        hz, density = welch(to_common_rate(white, fs, 12_000), 12_000, nperseg=512)
        spectra.append(10 * np.log10(density[(hz > 50) & (hz < 5350)]))
    assert np.abs(spectra[0] - spectra[1]).max() < 1


@pytest.mark.parametrize("fs", [12_000, 25_600, 48_000])
def test_a_sample_reaches_no_further_than_stated(fs):
    impulse = np.zeros(fs)
    impulse[fs // 2] = 1
    touched = np.flatnonzero(to_common_rate(impulse, fs, 12_000))
    assert np.abs(touched - 6000).max() <= FILTER_REACH
