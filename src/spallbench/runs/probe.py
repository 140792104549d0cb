"""A model's outputs for some validation windows, which show whether it is still the same model."""

from typing import Any

import numpy as np
import torch

from spallbench.digests import digest
from spallbench.modules.family import Family
from spallbench.settings.models import DetectorSettings
from spallbench.windows.datamodule import WindowDataModule

Probe = dict[str, Any]
_MOST_WINDOWS, _MOST_SAMPLES = 32, 1 << 18
_LEAST_SAME = 0.9  # of the windows; on another CPU, a tree or a vote can tip the other way


def take_probe(module: Family, windows: WindowDataModule) -> Probe:
    """In full precision on the CPU, so that any machine can repeat it."""
    model = windows.settings.model
    batch = windows.validation_sample(min(_MOST_WINDOWS, max(_MOST_SAMPLES // model.window, 2)))
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # a network may be random when it predicts
        outputs = module.eval().predict_step(batch, 0).numpy()
    return {
        # A detector's fit serves every scoring, but its outputs do not.
        "scoring": digest(model.scoring) if isinstance(model, DetectorSettings) else None,
        "outputs": np.nan_to_num(outputs).tolist(),
    }


def gives_same_outputs(module: Family, windows: WindowDataModule, stored: Probe | None) -> bool:
    if not stored or (probe := take_probe(module, windows))["scoring"] != stored["scoring"]:
        return True
    now, then = np.array(probe["outputs"]), np.array(stored["outputs"])
    floor = 1e-3 * np.abs(then).mean() if stored["scoring"] else 1e-7
    if now.shape != then.shape:
        return False
    return bool(np.isclose(now, then, rtol=1e-2, atol=floor).all(axis=1).mean() >= _LEAST_SAME)
