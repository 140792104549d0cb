import json

import numpy as np
import polars as pl

from spallbench.figures.timeline import timeline_chart
from spallbench.figures.vega import render


def fold(count, name="pump", run_to_failure=True):
    place = np.arange(count)
    rows = pl.DataFrame(
        {
            "recording": [f"{name}{n}" for n in place],
            "label": name,
            "time": 1800.0 * place,
            "role": np.where(place < 5, "calibration", "test"),
            "state": np.where(place < 5, "baseline", "healthy"),
            "score": np.where(place == 7, 90, np.sin(place)),
            "alarm": place == 7,
        }
    )
    return {"group": name, "threshold": 2.0, "recordings": None if run_to_failure else []}, rows


def test_a_run_is_drawn_in_hours_and_names_its_first_alarm():
    chart = timeline_chart([fold(10)], "")
    assert chart["data"]["values"][0]["x"][-1] == 4.5
    assert "first alarm: pump7" in json.dumps(chart)


def test_a_long_timeline_is_thinned_and_keeps_its_peak():
    (values,) = timeline_chart([fold(50_000)], "")["data"]["values"]
    assert len(values["score"]) < 10_100 and max(values["score"]) == 90


def test_any_name_can_be_drawn():
    chart = timeline_chart([fold(10, "a\"'\\<&内\x01", run_to_failure=False)], "\x02")
    assert render(chart, "png")["png"].startswith(b"\x89PNG")
