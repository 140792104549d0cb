"""The LightningModule of the estimators, which see all their training windows at once."""

from io import BytesIO
from typing import Any

import numpy as np
import torch
from sklearn.base import is_classifier
from torch.nn import functional

from spallbench.building import Config, build, named_objects
from spallbench.datamodule.batches import Batch, DataSummary
from spallbench.errors import InputError
from spallbench.tasks.classification.module import ClassificationModule
from spallbench.tasks.classification.pipeline import WindowPipeline
from spallbench.training.history import log_stage_row

MAX_INPUT_BYTES = 4 * 10**9
_LEAST_PROBABILITY = 1e-12  # so that a certain mistake has a finite loss


class EstimatorClassifier(ClassificationModule):
    """Fits a scikit-learn classifier when a fit starts, which then ends after one epoch.

    Parameters
    ----------
    estimator, transform : the configs of the classifier and of its input.
    summary : the data's.
    scaling, scaler, matrices : as for `WindowPipeline`.
    search : for some of the estimator's parameters, the values that cross-validation tries.
    seed : for each `random_state` that is not set.
    """

    def __init__(
        self,
        estimator: Config,
        transform: Config,
        summary: DataSummary | Config,
        scaling: str = "window",
        scaler: str = "none",
        matrices: bool = False,
        search: dict[str, list[Any]] | None = None,
        seed: int = 0,
        **options: Any,
    ) -> None:
        super().__init__(summary, **options)
        self.remember(estimator=estimator, transform=transform, scaling=scaling, scaler=scaler)
        self.remember(matrices=matrices, search=search, seed=seed)
        built = build("model", estimator)
        if not hasattr(built, "__sklearn_tags__") or not is_classifier(built):
            raise InputError(
                f"{type(built).__name__} is not a scikit-learn classifier. Check model._target_."
            )
        unset = [key for key, value in built.get_params().items() if value is None]
        built.set_params(**{key: seed for key in unset if key.endswith("random_state")})
        inputs = build("model.input", transform)
        self.pipeline = WindowPipeline(inputs, built, self.summary, scaling, scaler, matrices)
        named = named_objects([dict(estimator), dict(transform)])
        self._packages = {thing.__module__.partition(".")[0] for thing in named}
        self.search, self.fitted = search or {}, False
        self._facts: dict[str, Any] = {}

    @property
    def takes_steps(self) -> bool:
        return False

    @property
    def model(self) -> WindowPipeline:
        return self.pipeline

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.logits(self.as_batch(windows))

    def logits(self, batch: Batch) -> torch.Tensor:
        probabilities = self.predict_step(batch, 0).clamp_min(_LEAST_PROBABILITY)
        return probabilities.log().to(batch.signal)

    def on_train_start(self) -> None:
        if self.fitted and self.trainer.ckpt_path:
            return
        loader, inputs, labels = self.training_loader("once"), [], []
        for batch, batch_labels in map(self.as_labelled, loader):
            inputs.append(self.pipeline.inputs(batch))
            labels.append(batch_labels.cpu().numpy())
            count = len(loader) if hasattr(loader, "__len__") else len(inputs)
            if (size := inputs[0].nbytes * count) > MAX_INPUT_BYTES:
                raise InputError(
                    f"The training inputs would take {size / 1e9:.1f} GB; the limit is "
                    f"{MAX_INPUT_BYTES / 1e9:g} GB. Lower data.windows_per_class, raise "
                    "data.step, or choose a smaller model.input."
                )
        joined, inputs = np.concatenate(inputs), []
        self._facts = self.pipeline.fit_inputs(joined, np.concatenate(labels), self.search)
        self.fitted = True
        curves = np.transpose(getattr(self.pipeline.estimator, "objective_curves_", []))
        for step, values in enumerate(curves.tolist(), start=1):
            named = {f"objective/plane{k}": value for k, value in enumerate(values, start=1)}
            log_stage_row(self, {"half_step": step, **named})

    def training_step(self, batch: Any, batch_idx: int) -> None:
        if not batch_idx:  # more would transform every window a second time
            batch, labels = self.as_labelled(batch)
            loss = functional.cross_entropy(self.logits(batch), labels)
            self.log_epoch("train", {"loss": loss}, len(labels))

    def validation_step(self, batch: Any, batch_idx: int) -> None:
        if self.fitted or not self.trainer.sanity_checking:
            super().validation_step(batch, batch_idx)

    def predict_step(self, batch: Any, batch_idx: int) -> torch.Tensor:
        if not self.fitted:
            raise InputError("An estimator cannot predict before it is fitted. Call trainer.fit.")
        return torch.from_numpy(self.pipeline.predict_proba(self.as_batch(batch)))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.fitted:
            np.savez(content := BytesIO(), allow_pickle=False, **self.state_arrays())
            checkpoint["estimator"] = torch.frombuffer(
                bytearray(content.getvalue()), dtype=torch.uint8
            )

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if "estimator" in checkpoint:
            self.load_arrays(
                dict(np.load(BytesIO(checkpoint["estimator"].cpu().numpy().tobytes())))
            )

    def parameter_count(self) -> None:
        return None

    def facts(self) -> dict[str, Any]:
        return {"best_epoch": 1, **self._facts}

    def state_arrays(self) -> dict[str, np.ndarray]:
        return self.pipeline.state_arrays()

    def load_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        self.pipeline.load_arrays(arrays, self._packages)
        self.fitted = True
