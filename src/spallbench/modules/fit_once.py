"""The LightningModule of the estimators that see all their training windows at once."""

import logging
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from spallbench.errors import InputError, first_line
from spallbench.models.array_estimator import ArrayEstimator
from spallbench.models.features import MatrixScaler
from spallbench.models.orders.features import Kinematics, OrderFeatures
from spallbench.models.scaling import WindowScaling
from spallbench.modules.cross_validation import choose_by_cross_validation
from spallbench.modules.estimator_state import from_arrays, to_arrays
from spallbench.modules.family import Family
from spallbench.scoring.classification import accuracies, confusion_matrix
from spallbench.settings.models import EstimatorSettings
from spallbench.windows.batches import Batch

log = logging.getLogger(__name__)

MAX_INPUT_BYTES = 4 * 10**9


class FitOnce(Family):
    """Transforms one epoch's windows batch by batch, then fits the scaler and the estimator."""

    feed = "once"

    def __init__(
        self,
        transform: Any,
        estimator: Any,
        model: EstimatorSettings,
        packages: Collection[str],
        fs: float,
    ) -> None:
        """`packages` are those that the model's config names."""
        super().__init__(epochs=1)
        self.transform, self.estimator = transform, estimator
        self.model, self.packages, self.fs = model, packages, fs
        scaler = model.input.scaler
        self.scaler = MatrixScaler(scaler == "per_entry") if scaler != "none" else None
        self.converged = True
        self.chosen: dict[str, Any] = {}
        self._seen: list[tuple[np.ndarray, np.ndarray]] = []

    def training_step(self, batch: Batch, batch_idx: int) -> None:
        assert batch.label is not None
        inputs = self._inputs(batch)
        loader: Any = self.trainer.train_dataloader
        if (size := inputs.nbytes / len(inputs) * len(loader.windows.row)) > MAX_INPUT_BYTES:
            raise InputError(
                f"The training inputs would take {size / 1e9:.1f} GB; the limit is "
                f"{MAX_INPUT_BYTES / 1e9:g} GB. Lower data.windows_per_class, raise data.step, or "
                "choose a smaller model.input."
            )
        self._seen.append((inputs, batch.label.numpy()))
        # Validation comes before on_train_epoch_end, so that would be too late.
        if self.trainer.is_last_batch:
            self._fit()

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        assert batch.label is not None
        self._seen.append((self._probabilities(batch), batch.label.numpy()))

    def on_validation_epoch_end(self) -> None:
        probabilities, labels = self._take_seen()
        scores = accuracies(confusion_matrix(labels, probabilities))
        self.record_epoch({f"val/{name}": value for name, value in scores.items()})

    def predict_step(self, batch: Batch, batch_idx: int) -> torch.Tensor:
        return torch.from_numpy(self._probabilities(batch))

    def status(self) -> str:
        return f"fitted, validation {self.history[-1]['val/balanced_accuracy']:.1%}"

    def facts(self) -> dict[str, Any]:
        score = self.history[-1]["val/balanced_accuracy"]
        facts = {"best_epoch": 1, "val_balanced_accuracy": score, "converged": self.converged}
        return facts | ({"chosen": self.chosen} if self.chosen else {})

    def arrays(self) -> dict[str, np.ndarray]:
        scaler = to_arrays("scaler", self.scaler) if self.scaler else {}
        return scaler | to_arrays("estimator", self.estimator)

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self.scaler = self.scaler and from_arrays("scaler", self.scaler, arrays)
        self.estimator = from_arrays("estimator", self.estimator, arrays, self.packages)

    def _inputs(self, batch: Batch) -> np.ndarray:
        signal = WindowScaling()(batch.signal) if self.model.scaling == "window" else batch.signal
        if isinstance(self.transform, OrderFeatures):
            return self.transform.transform(signal.numpy(), kinematics_of(batch, self.fs))
        with _blaming("model.input"):
            return self.transform.transform(signal.numpy())

    def _scaled(self, inputs: np.ndarray) -> np.ndarray:
        inputs = self.scaler.transform(inputs) if self.scaler else inputs
        return inputs if self.model.matrices else inputs.reshape(len(inputs), -1)

    def _take_seen(self) -> tuple[np.ndarray, np.ndarray]:
        values, labels = map(np.concatenate, zip(*self._seen, strict=True))
        self._seen.clear()
        return values, labels

    def _fit(self) -> None:
        inputs, labels = self._take_seen()
        if self.scaler:
            self.scaler.fit(inputs)
        inputs = self._scaled(inputs)
        if self.model.search:
            with _blaming("model.search"):
                self.chosen = choose_by_cross_validation(
                    self.estimator, self.model.search, inputs, labels
                )
            self.estimator.set_params(**self.chosen)
        with _blaming("model"), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            self.estimator.fit(inputs, labels)
        self.converged = not any(issubclass(w.category, ConvergenceWarning) for w in caught)
        for message in dict.fromkeys(str(warning.message) for warning in caught):
            log.warning("%s", message)
        curves = np.transpose(getattr(self.estimator, "objective_curves_", []))
        for step, values in enumerate(curves.tolist(), start=1):
            named = {f"objective/plane{k}": value for k, value in enumerate(values, start=1)}
            self.history.append({"half_step": step, **named})

    def _probabilities(self, batch: Batch) -> np.ndarray:
        inputs = self._scaled(self._inputs(batch))
        with _blaming("model"):
            return class_probabilities(self.estimator, inputs)


def kinematics_of(batch: Batch, fs: float) -> Kinematics:
    return Kinematics(fs / batch.shaft_hz.numpy(), batch.orders.numpy())


def class_probabilities(estimator: Any, inputs: np.ndarray) -> np.ndarray:
    """The estimator's own, else the softmax of its scores. The largest is always its prediction."""
    certain = np.eye(len(estimator.classes_))
    if hasattr(estimator, "predict_proba"):
        probabilities = estimator.predict_proba(inputs).astype(np.float64)
    elif hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(inputs).astype(np.float64)
        probabilities = softmax(scores if scores.ndim > 1 else np.outer(scores, [0, 1]), axis=1)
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
