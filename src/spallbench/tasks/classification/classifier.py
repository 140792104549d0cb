"""The LightningModule of the networks that learn from labels."""

from collections import OrderedDict
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule
from torch import nn
from torch.nn import functional

from spallbench.building import Config, build, find_target, wanted_by
from spallbench.datamodule.batches import Batch, DataSummary
from spallbench.errors import InputError
from spallbench.models.fast.tensors import at_least_float32
from spallbench.models.heads import logits_and_features
from spallbench.models.scaling import ScaledNetwork, WindowScaling
from spallbench.tasks.classification.layer_outputs import layer_outputs
from spallbench.tasks.classification.module import ClassificationModule
from spallbench.training.batch_norm import RemeasureBatchNorm

Losses = dict[str, torch.Tensor]  # `loss`, which is minimised, and what else to log


class Classifier(ClassificationModule):
    """Trains a network on labelled windows.

    For a method of your own, give a `criterion`, or subclass this and override `losses`.

    Parameters
    ----------
    network : an `nn.Module` from (batch, channels, window) to logits, or a config that builds
        one from `in_channels`, `window` and `n_classes`.
    summary : the data's, as `data.summary()` gives it.
    scaling : `window` standardises each window and channel first; `none` does not.
    criterion : a module, or its config, that is called with logits, features and labels. It
        returns the loss, or a dict with `loss` and other values to log. Default: cross-entropy.
    options : `optimizer`, `scheduler` and `balance_classes`, as for `ClassificationModule`.
    """

    network: nn.Sequential

    def __init__(
        self,
        network: nn.Module | Config,
        summary: DataSummary | Config,
        scaling: str = "window",
        criterion: nn.Module | Config | None = None,
        **options: Any,
    ) -> None:
        super().__init__(summary, **options)
        self.remember(network=network, scaling=scaling, criterion=criterion)
        body = network if isinstance(network, nn.Module) else self._build(network)
        layers = OrderedDict(scaling=WindowScaling() if scaling == "window" else nn.Identity())
        self.network = ScaledNetwork(OrderedDict(**layers, model=body))
        sizes = self._check_output()
        self.criterion: Any = criterion
        if isinstance(criterion, dict):
            offered = {"network": self.network, "class_weights": self.class_weights, **sizes}
            self.criterion = build("method", criterion, **wanted_by("method", criterion, **offered))

    def losses(self, batch: Batch, logits: torch.Tensor, features: torch.Tensor) -> Losses:
        """Of one training batch. `features` are what the network's head saw."""
        assert batch.label is not None
        if self.criterion is None:
            return {
                "loss": functional.cross_entropy(logits, batch.label.long(), self.class_weights)
            }
        found = self.criterion(logits, features, batch.label.long())
        return found if isinstance(found, dict) else {"loss": found}

    def training_step(self, batch: Any, batch_idx: int) -> torch.Tensor:
        batch, labels = self.as_labelled(batch)
        logits, features = logits_and_features(self.network, batch.signal)
        losses = self.losses(batch, at_least_float32(logits), features)
        self.train_scores.update(logits, labels)
        self.log_epoch("train", losses, len(labels))
        return losses["loss"]

    def configure_callbacks(self) -> list[Callback]:
        return [RemeasureBatchNorm()]

    def trainee(self) -> tuple[LightningModule, nn.Module | None]:
        if _trains_itself(self.criterion):
            return self.criterion, None
        body, scaling = self.network.model, self.network.scaling
        return (body, scaling) if _trains_itself(body) else (self, None)  # type: ignore[return-value]

    def hidden_layers(self, signal: torch.Tensor) -> dict[str, torch.Tensor]:
        return layer_outputs(self.network, signal)

    def _build(self, config: Config) -> nn.Module:
        if hasattr(find_target("model", config), "get_params"):
            raise InputError(
                f"{config['_target_']} is an estimator. In its YAML file, add the lines "
                "`family: estimator` and `defaults: [input: statistics]`."
            )
        data = self.summary
        sizes = {
            "in_channels": data.channels,
            "window": data.window,
            "n_classes": len(data.classes),
        }
        return build("model", config, **sizes)

    @torch.no_grad()
    def _check_output(self) -> dict[str, int]:
        """Returns `n_classes` and `n_features`."""
        example = torch.randn(2, self.summary.channels, self.summary.window)
        name, wanted = type(self.network.model).__name__, (2, len(self.summary.classes))
        example = example.to(next(self.network.parameters(), example).device)
        modes = {layer: layer.training for layer in self.network.modules()}
        try:
            logits, features = logits_and_features(self.network.eval(), example)
        except (RuntimeError, ValueError, TypeError, AttributeError, IndexError) as error:
            raise InputError(
                f"{name} gives no logits for a batch of shape {tuple(example.shape)}: {error}. "
                "Check the model.* settings."
            ) from error
        if logits.shape != wanted:
            raise InputError(
                f"{name} turns a batch of shape {tuple(example.shape)} into "
                f"{tuple(logits.shape)}. It must return one logit per class: {wanted}."
            )
        for layer, training in modes.items():
            layer.training = training
        return {"n_classes": wanted[1], "n_features": features.shape[1]}


def _trains_itself(module: object) -> bool:
    step = getattr(type(module), "training_step", LightningModule.training_step)
    return isinstance(module, LightningModule) and step is not LightningModule.training_step
