"""From a model's settings to its family's LightningModule."""

from collections import OrderedDict
from functools import singledispatch
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import nn

from spallbench.errors import Declined, InputError
from spallbench.models.autoencoders.autoencoder import Autoencoder
from spallbench.models.scaling import WindowScaling
from spallbench.modules.autoencoding import Autoencoding
from spallbench.modules.batch_norm import batch_norms
from spallbench.modules.classifier import Classifier
from spallbench.modules.distillation import Distillation, Teacher
from spallbench.modules.ensemble import Ensemble
from spallbench.modules.family import Family
from spallbench.modules.network_family import NetworkFamily
from spallbench.runs.building import build, find_target, named_objects
from spallbench.runs.finished import FinishedFold, sources_of
from spallbench.runs.transfer import require_teacher, start_from
from spallbench.settings import Settings
from spallbench.settings.models import (
    AutoencoderSettings,
    DetectorSettings,
    EnsembleSettings,
    EstimatorSettings,
    ModelSettings,
)
from spallbench.splits.revolutions import require_revolutions
from spallbench.windows.datamodule import WindowDataModule

_ESTIMATOR_LINES = "add the lines `family: estimator` and `defaults: [input: statistics]`"


def build_module(settings: Settings, windows: WindowDataModule) -> Family:
    """Seeds PyTorch too, so that a fit does not depend on the jobs before it."""
    torch.manual_seed(settings.seed)
    module = _module(settings.model, "model", settings, windows)
    if settings.transfer.sources():
        module = _with_transfer(module, settings, windows)
    if settings.model.adabn:
        if not (isinstance(module, NetworkFamily) and batch_norms(module)):
            raise Declined(
                f"model.adabn adapts BatchNorm, and model={settings.model.name} has none."
            )
        module.adapt_to = windows.shuffled_test_batches()
    return module


def restored_module(finished: FinishedFold, windows: WindowDataModule) -> Family:
    settings = finished.settings
    # The window of the run's own settings may have been left open.
    model = settings.model.model_copy(update={"window": settings.model.window or windows.length})
    module = _module(model, "model", settings, windows)
    try:
        module.restore(finished.weights)
    except (RuntimeError, KeyError) as error:
        raise InputError(
            f"The weights of {finished.run.folder} do not fit its model with these channels and "
            "this code. Use the same data.channels and model code, or train it again."
        ) from error
    return module


def _with_transfer(module: Family, settings: Settings, windows: WindowDataModule) -> Family:
    sources, model = sources_of(settings, windows.fold), settings.model
    if source := sources.get("start_from"):
        if not isinstance(module, NetworkFamily) or isinstance(module, Ensemble):
            raise Declined(f"transfer.start_from needs one network, and model={model.name} is not.")
        start_from(source, module.network, windows.catalog, isinstance(model, DetectorSettings))
    if source := sources.get("teacher"):
        if type(module) is not Classifier:
            raise Declined(f"transfer.teacher needs a plain network, not model={model.name}.")
        require_teacher(source, settings, windows.catalog)
        restored: Any = restored_module(source, windows)
        teacher = Teacher(restored.network, source.settings.model.window)
        counts = windows.epoch_counts()
        return Distillation(module.network, settings.trainer, counts, teacher, settings.transfer)
    return module


@singledispatch
def _module(model: ModelSettings, key: str, settings: Settings, windows: WindowDataModule) -> Any:
    return Classifier(_network(model, key, windows), settings.trainer, windows.epoch_counts())


@_module.register
def _(
    model: AutoencoderSettings, key: str, settings: Settings, windows: WindowDataModule
) -> Family:
    network = _network(model, key, windows)
    if not isinstance(network.model, Autoencoder):
        raise InputError(f"{model.target} is not an Autoencoder. Set {key}.family=network.")
    return Autoencoding(
        network, model, settings.trainer, windows.epoch_counts(), windows.examples()
    )


@_module.register
def _(model: EnsembleSettings, key: str, settings: Settings, windows: WindowDataModule) -> Family:
    members = {
        name: _module(member, f"{key}.members.{name}", settings, windows)
        for name, member in model.members.items()
    }
    return Ensemble(build(key, model, members={n: m.network for n, m in members.items()}), members)


@_module.register
def _(model: EstimatorSettings, key: str, settings: Settings, windows: WindowDataModule) -> Family:
    # Here, so that the networks start without scikit-learn.
    from sklearn.base import is_classifier

    from spallbench.models.orders.features import OrderFeatures
    from spallbench.modules.fit_once import FitOnce

    estimator = build("model", model)
    if not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
        raise InputError(f"{model.target} is not a scikit-learn classifier. Check model._target_.")
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    estimator.set_params(**dict.fromkeys(unseeded, settings.seed))
    packages = {thing.__module__.partition(".")[0] for thing in named_objects(model.model_dump())}
    transform = build("model.input", model.input)
    if isinstance(transform, OrderFeatures):
        require_revolutions(model.window, windows.catalog)
    return FitOnce(transform, estimator, model, packages, windows.catalog.fs)


@_module.register
def _(model: DetectorSettings, key: str, settings: Settings, windows: WindowDataModule) -> Family:
    from spallbench.models.detectors.detector import Detector, Setup
    from spallbench.modules.detection import Detection

    catalog, fs = windows.catalog, windows.catalog.fs
    setup = Setup(len(catalog.samples), model.window, fs, windows.training_shaft_hz())
    detector = build(key, model, setup=setup)
    if not isinstance(detector, Detector):
        raise InputError(
            f"{model.target} is not a Detector. Check model._target_ and model.family."
        )
    _refuse_training_code(detector, model.target)
    module = Detection(detector, model, settings.trainer)
    try:
        with torch.no_grad():
            module.eval().predict_step(windows.examples(), 0)
    except TypeError as error:
        raise InputError(f"{model.target} cannot score: {error}. Check model.scoring.") from error
    return module


def _network(model: ModelSettings, key: str, windows: WindowDataModule) -> nn.Sequential:
    if hasattr(find_target(key, model), "get_params"):
        raise InputError(f"{model.target} is an estimator. In its YAML file, {_ESTIMATOR_LINES}.")
    channels, classes = len(windows.catalog.samples), len(windows.catalog.classes)
    body = build(key, model, in_channels=channels, window=model.window, n_classes=classes)
    _refuse_training_code(body, model.target)
    _check_output(body, model.target, torch.randn(2, channels, model.window), classes)
    scaling = WindowScaling() if model.scaling == "window" else nn.Identity()
    return nn.Sequential(OrderedDict(scaling=scaling, model=body))


def _refuse_training_code(network: object, name: str) -> None:
    own = [
        hook
        for hook in ("training_step", "configure_optimizers")
        if getattr(type(network), hook, None) not in (None, getattr(LightningModule, hook))
    ]
    if own:
        raise InputError(
            f"{name} is a LightningModule, whose {own[0]} spallbench would not call: it trains "
            "with its own loss and optimiser. Give a plain torch.nn.Module as model._target_."
        )


def _check_output(network: nn.Module, name: str, example: torch.Tensor, classes: int) -> None:
    try:
        with torch.no_grad():
            shape = tuple(network.eval()(example).shape)
    except (RuntimeError, ValueError, TypeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{name} gives no logits for a batch of shape {tuple(example.shape)}: {error}. "
            "Check the model.* settings."
        ) from error
    if shape != (len(example), classes):
        raise InputError(
            f"{name} turns a batch of shape {tuple(example.shape)} into {shape}. "
            f"It must return one logit per class: {(len(example), classes)}."
        )
    network.train()
