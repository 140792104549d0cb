import numpy as np
import pytest
from scipy.signal import hilbert, periodogram, welch

from spallbench.datasets.reader import Fault, Recording
from spallbench.datasets.readers.phm import Phm
from spallbench.datasets.readers.synthetic import Synthetic
from spallbench.datasets.simulator import simulate
from support import catalog_for

# The 6205's geometry: 9 balls of 0.3126 in on a pitch diameter of 1.537 in.
RATIO = 0.3126 / 1.537
ORDERS = {
    "inner": 9 / 2 * (1 + RATIO),
    "outer": 9 / 2 * (1 - RATIO),
    "ball": (1 - RATIO**2) / RATIO,
    "cage": (1 - RATIO) / 2,
}


def vibration(*parts, bearing="b", name="r", channels=("DE",), seed=0):
    faults = tuple(Fault(part, "DE") for part in parts)
    recording = Recording(name, bearing, 12_000, {}, rpm=1800, faults=faults)
    return simulate(recording, Synthetic().sensors, channels, 8, seed)


def envelope_spectrum(samples, samples_per_turn=400):
    return periodogram(np.abs(hilbert(samples)), samples_per_turn, window="hann")


def prominence(samples, order, samples_per_turn=400):
    orders, power = envelope_spectrum(samples, samples_per_turn)
    distance = np.abs(orders / order - 1)
    return power[distance < 0.01].max() / np.median(power[distance < 0.4])


@pytest.mark.parametrize("part", ORDERS)
def test_the_envelope_spectrum_peaks_at_the_kinematic_order(part):
    orders, power = envelope_spectrum(vibration(part)[0])
    near = np.abs(orders / ORDERS[part] - 1) < 0.5
    assert orders[near][power[near].argmax()] == pytest.approx(ORDERS[part], rel=0.01)


@pytest.mark.parametrize(("part", "spacing"), [("inner", 1), ("ball", ORDERS["cage"])])
def test_the_load_zone_makes_sidebands(part, spacing):
    assert prominence(vibration(part)[0], ORDERS[part] + spacing) > 20


def test_compound_faults_add_and_a_healthy_bearing_has_no_line():
    compound, healthy = vibration("inner", "outer")[0], vibration()[0]
    for part in ("inner", "outer"):
        assert prominence(compound, ORDERS[part]) > 50
        assert prominence(healthy, ORDERS[part]) < 12


def test_resonances_belong_to_the_bearing():
    def spectrum(**who):
        return np.log(welch(vibration("outer", **who)[0], nperseg=128)[1])

    same_bearing = np.abs(spectrum() - spectrum(name="other")).mean()
    other_bearing = np.abs(spectrum() - spectrum(bearing="other")).mean()
    assert other_bearing > 5 * same_bearing


def test_a_channel_depends_on_the_seed_but_not_on_its_companions():
    alone = vibration("inner")[0]
    np.testing.assert_array_equal(alone, vibration("inner", channels=("FE", "DE"))[1])
    assert not np.allclose(alone, vibration("inner", seed=1)[0])


def test_a_bogie_axle_fault_follows_the_axle_and_not_the_motor():
    reader = Phm()
    recording = next(r for r in reader.documented() if r.bearing == "LA2" and r.rpm == 3600)
    (samples,) = simulate(recording, reader.sensors, ["left_axle_x"], 4, 0)
    assert prominence(samples, 8.071, 64_000 / (60 * 16 / 107)) > 50


@pytest.mark.parametrize(
    ("data", "classes", "recordings", "conditions", "fs"),
    [("cwru", 10, 40, 4, 12_000), ("cwru4", 4, 40, 4, 12_000), ("phm", 10, 90, 9, 64_000)],
)
def test_it_stands_in_with_the_rig_of_each_data_set(data, classes, recordings, conditions, fs):
    catalog = catalog_for(f"data={data}", "data.simulated=true", "data.simulation.seconds=0.1")
    table = catalog.recordings
    assert (len(catalog.classes), table.height) == (classes, recordings)
    assert (table["condition"].n_unique(), set(table["fs"])) == (conditions, {fs})
