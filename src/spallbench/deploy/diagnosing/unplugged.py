"""Whether a bundle's input has lost its machine, by what the training recordings were like.

A model may have been trained on any signal, such as a motor's current, so no sign is asked of a
recording that its training recordings lacked.
"""

import numpy as np

from spallbench.deploy.bundles.predictor import Predictor
from spallbench.deploy.diagnosing.diagnosis import UNCERTAIN, Diagnosis
from spallbench.deploy.diagnosing.sensor import NO_MACHINE, as_sensor_fault
from spallbench.dsp.machine_signs import MachineSigns
from spallbench.models.orders.features import Kinematics

_TOO_QUIET = 0.25  # of the healthy level; run-in and a lighter load lower it by less
_FAR_BELOW = -10  # healthy standard deviations


def why_unplugged(
    predictor: Predictor, samples: np.ndarray, found: Diagnosis, rpm: float | None
) -> str | None:
    """`samples` is (channels, length), at the model's rate."""
    manifest = predictor.manifest
    assert manifest.fs
    for channel, row in zip(manifest.channels, samples, strict=True):
        if channel.level is None:  # the bundle does not say what its signals were like
            far_below = found.score is not None and found.score < _FAR_BELOW
            expects_machine = far_below or found.verdict == UNCERTAIN or manifest.needs_kinematics
            share = _share_of_healthy_rms(predictor, found.score)
        else:
            expects_machine = len(row) >= (channel.shows_machine_from or np.inf)
            share = float(row.std()) / channel.level if channel.level else 1
        reason = None
        if expects_machine and not _shows_machine(row, manifest.fs, rpm, channel.speed_ratio):
            reason = NO_MACHINE
        elif manifest.alarm and share < _TOO_QUIET:
            reason = (
                f"only {100 * max(share, 0):.2g}% of the healthy level; check the sensor, its "
                "gain and unit, and that the machine runs"
            )
        if reason:
            return as_sensor_fault(reason) if manifest.alarm else reason
    return None


def _shows_machine(samples: np.ndarray, fs: float, rpm: float | None, speed_ratio: float) -> bool:
    signs = MachineSigns(samples, fs)
    return signs.show_machine(None) or bool(rpm and signs.show_machine(rpm * speed_ratio / 60))


def _share_of_healthy_rms(predictor: Predictor, score: float | None) -> float:
    """The score of `rms` is linear in the level, so that of silence gives the scale."""
    manifest = predictor.manifest
    if manifest.model != "rms" or score is None or score >= 0:
        return 1
    count = len(manifest.channels)
    silence = np.zeros((1, count, manifest.window or 1), np.float32)
    unknown = Kinematics(np.full((1, count), np.nan), np.full((1, count, 4), np.nan))
    return 1 - score / float(predictor(silence, unknown).scores.max())
