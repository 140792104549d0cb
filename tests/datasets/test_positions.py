import numpy as np
import pytest

from spallbench.datasets.positions import positions
from spallbench.errors import InputError


@pytest.mark.parametrize(
    ("names", "step"),
    [
        (["9.csv", "10.csv", "100.csv"], None),
        (["b2_acc_9_25600Hz.wav", "b2_acc_10_25600Hz.WAV", "b2_acc_11_25600Hz.uff58"], None),
        (["1802rpm_1.csv", "1797rpm_2.csv", "1802rpm_3.csv"], None),
        (["t_0.5h.npy", "t_1h.npy", "t_1.25h.npy"], None),
        (["1709999999.npy", "1710000600.npy", "1710001200.npy"], None),
        (["2024-03-01_9.csv", "2024-03-01_10.csv", "2024-03-02_11.csv"], None),
        (["2004.02.12.23.52.39", "2004.02.13.00.02.39", "2004.02.13.00.12.39"], 600),
        (["z_20231231_2330.csv", "a_20240101_0000.csv", "m_20240101_0030.csv"], 1800),
        (["2024-02-28/a.csv", "2024-02-29/a.csv", "2024-03-01/a.csv"], 86_400),
        (["2024-03-01T09-59-59.csv", "2024-03-01T10-00-00.csv", "2024-03-01T10-00-01.csv"], 1),
        (["2024-03-01 9h30.csv", "2024-03-01 10h00.csv", "2024-03-01 10h30.csv"], 1800),
        (["2024-03-01 11.30 AM.csv", "2024-03-01 12.30 PM.csv", "2024-03-01 1.30 PM.csv"], 3600),
        (["2024-03-01/23-00-00.csv", "2024-03-02/00-00-00.csv", "2024-03-02/01-00-00.csv"], 3600),
        (["2024-03-01_11-00-00_AM.npy", "2024-03-01_01-00-00_PM.npy"], 7200),
        (["2024-03-01_ch1_09-40-00.npy", "2024-03-01_ch1_14-40-00.npy"], 18_000),
        (["20240301143000.npy", "20240301143100.npy"], 60),
        (["-100", "-9,5", "0", "3"], None),
        (["2024-3-9.csv", "2024-3-10.csv", "2024-3-11.csv"], 86_400),
    ],
)
def test_names_give_their_order_and_times(names, step):
    places, are_times = positions(names)
    assert (np.diff(places) > 0).all() and are_times == bool(step)
    assert not step or set(np.diff(places)) == {step}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["01.02.2024.csv", "02.01.2024.csv"], "day or the month"),
        (["28022024.csv", "01032024.csv"], "day or the month"),
        (["2024-03-01_23.csv", "2024-03-02_0.csv", "2024-03-02_1.csv"], "disagree"),
        (["1.csv", "notes.csv"], "notes.csv has no number"),
        (["1802rpm_1.csv", "1797rpm_2.csv"], "Several numbers disagree"),
        (["ch1_1.csv", "ch1_2.csv", "ch2_1.csv", "ch2_2.csv"], "No one number"),
        (["240301_235000.csv", "240301_235500.csv", "240302_000000.csv"], "disagree"),
    ],
)
def test_an_unclear_order_is_refused(names, message):
    with pytest.raises(InputError, match=message):
        positions(names)
