"""Whether a bundle's input has lost its machine, by what the training recordings were like.

A model may have been trained on any signal, such as a motor's current, so no sign is asked of a
recording that its training recordings lacked.
"""

import numpy as np

from spallbench.deploy.bundles.predictor import Predictor
from spallbench.diagnosis.sensor import NO_MACHINE, as_sensor_fault
from spallbench.diagnosis.verdict import UNCERTAIN, Diagnosis
from spallbench.dsp.kinematics import Kinematics
from spallbench.dsp.machine_signs import MachineSigns, roughness

_TOO_QUIET = 0.25  # of the healthy level; run-in and a lighter load lower it by less
_TOO_SMOOTH = 0.3  # of the training roughness
_FAR_BELOW = -10  # healthy standard deviations


def why_unplugged(
    predictor: Predictor, samples: np.ndarray, found: Diagnosis, rpm: float | None
) -> str | None:
    """Why the sensor seems to be off its machine; None if it does not.

    `samples` is (channels, length), at the model's rate.
    """
    manifest = predictor.manifest
    assert manifest.fs
    for channel, row in zip(manifest.channels, samples, strict=True):
        if channel.level is None:  # the bundle does not say what its signals were like
            far_below = found.score is not None and found.score < _FAR_BELOW
            expects_machine = far_below or found.verdict == UNCERTAIN or manifest.needs_kinematics
            share = _share_of_healthy_rms(predictor, found.score)
        else:
            long_enough = len(row) >= (channel.shows_machine_from or np.inf)
            expects_machine = long_enough or roughness(row) < _TOO_SMOOTH * channel.roughness
            share = float(row.std()) / channel.level if channel.level else 1
        shaft_hz = (rpm or manifest.rpm or 0) * channel.speed_ratio / 60
        if expects_machine and not MachineSigns(row, manifest.fs).show_any(shaft_hz):
            if manifest.alarm:
                return as_sensor_fault(NO_MACHINE)
            return f"it is unlike the training data, with {NO_MACHINE}"
        if manifest.alarm and share < _TOO_QUIET:
            return as_sensor_fault(
                f"only {100 * max(share, 0):.2g}% of the healthy level; check the sensor, its "
                "gain and unit, and that the machine runs"
            )
    return None


def _share_of_healthy_rms(predictor: Predictor, score: float | None) -> float:
    """The score of `rms` is linear in the level, so that of silence gives the scale."""
    manifest = predictor.manifest
    if manifest.model != "rms" or score is None or score >= 0:
        return 1
    count = len(manifest.channels)
    silence = np.zeros((1, count, manifest.window or 1), np.float32)
    unknown = Kinematics.constant(1, [None] * count, [None] * count)
    return 1 - score / float(predictor(silence, unknown).scores.max())
