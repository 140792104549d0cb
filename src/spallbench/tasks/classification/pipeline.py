"""A scikit-learn classifier with its input transform and scaler: windows in, classes out."""

import logging
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from spallbench.datamodule.batches import Batch, DataSummary
from spallbench.errors import InputError, first_line
from spallbench.models.array_estimator import ArrayEstimator
from spallbench.models.features import MatrixScaler
from spallbench.models.inference import as_rows, per_class, transformed
from spallbench.models.scaling import WindowScaling
from spallbench.tasks.classification.cross_validation import choose_by_cross_validation
from spallbench.tasks.classification.estimator_state import from_arrays, to_arrays

log = logging.getLogger(__name__)


class WindowPipeline:
    """Scales windows, transforms them, scales the result, and classifies it.

    Parameters
    ----------
    transform, estimator : scikit-learn objects.
    summary : of the data; its kinematics serve for windows that come without any.
    scaling : `window` or `none`, before the transform.
    scaler : `overall`, `per_entry` or `none`, after it.
    matrices : whether the estimator takes matrices, and not vectors.
    """

    def __init__(
        self,
        transform: Any,
        estimator: Any,
        summary: DataSummary,
        scaling: str,
        scaler: str,
        matrices: bool,
    ) -> None:
        self.transform, self.estimator, self.summary = transform, estimator, summary
        self.scaling, self.matrices = scaling, matrices
        self.scaler = MatrixScaler(scaler == "per_entry") if scaler != "none" else None
        self.classes_ = np.arange(len(summary.classes))

    def predict_proba(self, windows: ArrayLike | Batch) -> np.ndarray:
        """Of windows of shape (n, channels, samples), in the order of the classes."""
        given = windows if isinstance(windows, Batch) else np.asarray(windows)
        inputs = self._scaled(self.inputs(self.summary.as_batch(given)))
        probabilities = np.zeros((len(inputs), len(self.classes_)))
        with _blaming("model"):
            probabilities[:, self.estimator.classes_] = class_probabilities(self.estimator, inputs)
        return probabilities

    __call__ = predict_proba

    def predict(self, windows: ArrayLike) -> np.ndarray:
        """Each window's class index."""
        return self.predict_proba(windows).argmax(axis=1)

    def inputs(self, batch: Batch) -> np.ndarray:
        """The transformed windows, before the scaler."""
        signal = batch.signal.to("cpu", torch.float64)
        signal = WindowScaling()(signal) if self.scaling == "window" else signal
        with _blaming("model.input"):
            return transformed(self.transform, signal.numpy(), batch.kinematics, self.summary.fs)

    def fit_inputs(
        self, inputs: np.ndarray, labels: np.ndarray, search: dict[str, list[Any]]
    ) -> dict[str, Any]:
        """Fits on what `inputs` gave. Returns whether it `converged`, and what was `chosen`."""
        if self.scaler:
            self.scaler.fit(inputs)
        inputs, facts = self._scaled(inputs), {}
        if search:
            with _blaming("model.search"):
                facts["chosen"] = choose_by_cross_validation(self.estimator, search, inputs, labels)
            self.estimator.set_params(**facts["chosen"])
        with _blaming("model"), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            self.estimator.fit(inputs, labels)
        for message in dict.fromkeys(str(warning.message) for warning in caught):
            log.warning("%s", message)
        stopped = any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
        return {"converged": not stopped, **facts}

    def state_arrays(self) -> dict[str, np.ndarray]:
        scaler = to_arrays("scaler", self.scaler) if self.scaler else {}
        return scaler | to_arrays("estimator", self.estimator)

    def load_arrays(self, arrays: dict[str, np.ndarray], packages: Collection[str]) -> None:
        """`packages` are those whose types may be loaded, beside scikit-learn's."""
        self.scaler = self.scaler and from_arrays("scaler", self.scaler, arrays)
        self.estimator = from_arrays("estimator", self.estimator, arrays, packages)

    def _scaled(self, inputs: np.ndarray) -> np.ndarray:
        inputs = self.scaler.transform(inputs) if self.scaler else inputs
        return inputs if self.matrices else as_rows(inputs)


def class_probabilities(estimator: Any, inputs: np.ndarray) -> np.ndarray:
    """The estimator's own, else the softmax of its scores. The largest is always its prediction."""
    certain = np.eye(len(estimator.classes_))
    if hasattr(estimator, "predict_proba"):
        probabilities = estimator.predict_proba(inputs).astype(np.float64)
    elif hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(inputs).astype(np.float64)
        probabilities = softmax(per_class(scores), axis=1)
    else:
        return certain[estimator.predict(inputs)]
    if isinstance(estimator, ArrayEstimator):
        return probabilities
    # Others may break ties their own way, move a threshold, or score pairs of classes.
    predicted = estimator.predict(inputs)
    if probabilities.shape[1] != len(certain):
        return certain[predicted]
    best = probabilities.max(axis=1, keepdims=True)
    overruled = (probabilities.argmax(axis=1) != predicted)[:, None] & (certain[predicted] == 1)
    probabilities = np.where(overruled, best * (1 + 1e-9), probabilities)
    return probabilities / probabilities.sum(axis=1, keepdims=True)


@contextmanager
def _blaming(section: str) -> Iterator[None]:
    """scikit-learn checks parameters when they are used, and raises ValueError."""
    try:
        yield
    except ValueError as error:
        cause = first_line(error)
        raise InputError(f"{cause}. Check the {section}.* settings.") from error
