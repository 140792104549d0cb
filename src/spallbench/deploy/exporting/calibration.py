"""A classifier's confidence and its out-of-distribution limits, from a run's windows."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special
from torch.utils.data import DataLoader

from spallbench.deploy.bundles.manifest import Calibration
from spallbench.deploy.bundles.out_of_distribution import ClassGaussians, embeddings
from spallbench.deploy.bundles.predictor import Predictor

LEAST_CONFIDENCE = 0.9  # the tutorial's
_FAMILIAR_SHARE = 0.99  # of the validation windows


class Observed(NamedTuple):
    """What a predictor gave for some windows, with their labels."""

    scores: np.ndarray
    points: dict[str, np.ndarray]
    labels: np.ndarray


def observe(predictor: Predictor, batches: DataLoader) -> Observed:
    """The predictor's scores and embeddings for all the windows in `batches`."""
    assert predictor.manifest.fs
    scores, points, labels = [], [], []
    for batch in batches:
        windows = batch.signal.numpy()
        outputs = predictor(windows, batch.kinematics)
        scores.append(outputs.scores)
        labels.append(batch.label.numpy())
        points.append(embeddings(windows, outputs))
    joined = {
        space: np.concatenate([of_batch[space] for of_batch in points]) for space in points[0]
    }
    return Observed(np.concatenate(scores), joined, np.concatenate(labels))


def calibrate(
    training: Observed, validation: Observed, used: tuple[str, ...]
) -> tuple[Calibration, dict[str, np.ndarray]]:
    """A classifier's temperature and distance limits, and the arrays of its class Gaussians.

    `used` names the spaces in which distance counts. The arrays belong in the bundle.
    """
    limits: dict[str, float] = {}
    arrays: dict[str, np.ndarray] = {}
    for space in used:
        gaussians = ClassGaussians.fit(training.points[space], training.labels)
        distances = gaussians.distances(validation.points[space], validation.scores.argmax(axis=1))
        limits[space] = float(np.quantile(distances, _FAMILIAR_SHARE, method="higher"))
        arrays |= {f"{space}.{name}": array for name, array in gaussians._asdict().items()}
    calibration = Calibration(
        temperature=fitted_temperature(validation.scores, validation.labels),
        least_confidence=LEAST_CONFIDENCE,
        distance_limits=limits,
    )
    return calibration, arrays


def fitted_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    """Temperature scaling (Guo et al. 2017), with Platt's targets.

    Those grant n windows a certainty of (n + 1) / (n + 2), so that a validation set without an
    error does not drive the temperature to zero.
    """
    count, classes = scores.shape
    targets = np.full(scores.shape, 1 / (count + 2) / (classes - 1))
    targets[np.arange(count), labels] = (count + 1) / (count + 2)

    def loss(log_temperature: float) -> float:
        scaled = scores.astype(np.float64) / np.exp(log_temperature)
        return -np.sum(targets * special.log_softmax(scaled, axis=1))

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-10, 10)).x))
