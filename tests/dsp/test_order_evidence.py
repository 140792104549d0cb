import numpy as np
import pytest
from scipy import signal

from impacts import textbook
from spallbench.dsp.kinematics import SKF_6203, SKF_6205, FaultOrders
from spallbench.dsp.order_evidence import order_evidence
from spallbench.dsp.order_spectra import order_spectra
from spallbench.dsp.quality import is_only_tones
from spallbench.dsp.resampling import to_common_rate

NOISE = np.random.default_rng(0).standard_normal(120_000)
TURNS = np.arange(len(NOISE)) / 400


@pytest.mark.parametrize(
    ("sizes", "published"),
    [
        ((9, 0.3126, 1.537), SKF_6205),
        ((8, 0.2656, 1.122), SKF_6203),
        ((16, 0.331, 2.815, 15.17), np.array([296.9, 236.4, 139.9, 14.8]) * 60 / 2000),
    ],
)
def test_geometry_gives_the_orders_that_the_owners_of_the_rigs_publish(sizes, published):
    assert FaultOrders.from_geometry(*sizes) == pytest.approx(published, rel=3e-3)


def test_the_order_spectrum_is_welchs():
    samples = NOISE[:96_000]  # five segments that overlap by exactly half
    own = order_spectra(samples, revolutions=240, top=10)
    options = {"nfft": 96_000, "detrend": False, "scaling": "spectrum"}
    orders, power = signal.welch(samples, 400, np.hanning(32_000), **options)
    assert own.orders == pytest.approx(orders[: len(own.orders)])
    assert own.power[1:] == pytest.approx(2 * power[1 : len(own.power)], rel=1e-3)


@pytest.mark.parametrize("depth", [0.15, 0.4])
def test_a_line_is_found_at_its_order_and_depth(depth):
    modulated = NOISE * (1 + depth * np.cos(2 * np.pi * 3.6 * TURNS))
    evidence = order_evidence(modulated, 400, SKF_6205)
    assert evidence.families["outer"].order == pytest.approx(3.6, abs=0.01)
    assert evidence.depths["outer"] == pytest.approx(depth, rel=0.2)
    assert evidence.depths["inner"] < 0.08


def test_two_beating_tones_are_not_taken_for_impacts():
    tones = sum(5 * np.sin(2 * np.pi * order * TURNS) for order in (90, 90 + SKF_6205.bpfo))
    assert order_evidence(NOISE + tones, 400, SKF_6205).depths["outer"] < 0.08


@pytest.mark.parametrize("stated", [1460, 1500, 1540])
def test_the_speed_is_refined_and_a_fault_line_near_a_whole_order_does_not_pull_it(stated):
    samples = textbook("outer", orders=SKF_6203, rpm=1500)
    speed = order_evidence(samples, 60 * 16_000 / stated, SKF_6203).speed
    assert speed.confirmed and stated * speed.ratio == pytest.approx(1500, rel=2e-3)


def test_noise_confirms_no_speed():
    speed = order_evidence(NOISE, 400, SKF_6205).speed
    assert (speed.confirmed, speed.ratio) == (False, 1)


def test_features_ignore_unit_and_offset():
    samples = textbook("inner")
    plain, changed = (order_evidence(s, 640, SKF_6205) for s in (samples, 1e-9 * (samples + 50)))
    assert changed.features == pytest.approx(plain.features, abs=1e-2)


def test_tones_are_told_from_vibration():
    tones = np.sin(2 * np.pi * 3.3 * TURNS) + np.sin(2 * np.pi * 41.7 * TURNS)
    assert is_only_tones(tones) and is_only_tones(np.round(100 * tones))
    assert not is_only_tones(tones + 0.05 * NOISE)


def test_upsampling_leaves_no_image_of_a_tone():
    raised = to_common_rate(np.sin(2 * np.pi * 1500 * np.arange(4000) / 4000), 4000, 12_000)
    wanted = np.sin(2 * np.pi * 1500 * np.arange(12_000) / 12_000)
    assert raised[500:-500] == pytest.approx(wanted[500:-500], abs=2e-3)
