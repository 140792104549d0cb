"""The scores of a classifier. Macro averages run over the classes present in the labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torchmetrics.functional.classification import binary_auroc, multiclass_confusion_matrix


def confusion_matrix(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Counts, with a row per true class and a column per predicted class."""
    predicted = torch.tensor(scores.argmax(axis=1))
    return multiclass_confusion_matrix(predicted, torch.tensor(labels), scores.shape[1]).numpy()


def accuracies(confusion: np.ndarray) -> dict[str, float]:
    """Accuracy and balanced accuracy, as fractions, from a confusion matrix."""
    present = confusion.sum(axis=1) > 0
    return {
        "accuracy": float(confusion.trace() / confusion.sum()),
        "balanced_accuracy": float(_per_class(confusion)["recall"][present].mean()),
    }


def overall_metrics(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float | None]:
    """A classifier's metrics over all classes, as fractions. None where one is undefined."""
    confusion = confusion_matrix(labels, probabilities)
    present = np.flatnonzero(confusion.sum(axis=1))
    macro = {name: float(values[present].mean()) for name, values in _per_class(confusion).items()}
    auroc = _macro_auroc(labels, probabilities, present) if len(present) > 1 else None
    return {**accuracies(confusion), **macro, "kappa": _kappa(confusion), "auroc": auroc}


def class_report(confusion: np.ndarray, classes: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Precision, recall, F1 and support by class. A class without test windows has no scores."""
    per_class = _per_class(confusion)
    return {
        name: {
            **{metric: float(v[index]) if support else None for metric, v in per_class.items()},
            "support": int(support),
        }
        for index, (name, support) in enumerate(zip(classes, confusion.sum(axis=1), strict=True))
    }


def part_report(confusion: np.ndarray, parts_by_class: Sequence[set[str]]) -> dict[str, Any]:
    """How well each part's fault is detected: `inner` for `inner+outer` finds one part of two."""
    report = {}
    for part in sorted(set().union(*parts_by_class)):
        membership = np.array([[part not in parts, part in parts] for parts in parts_by_class], int)
        report[part] = class_report(membership.T @ confusion @ membership, ["", part])[part]
    return report


def _per_class(confusion: np.ndarray) -> dict[str, np.ndarray]:
    hits, true, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    return {
        "precision": hits / np.maximum(predicted, 1),
        "recall": hits / np.maximum(true, 1),
        "f1": 2 * hits / np.maximum(true + predicted, 1),
    }


def _kappa(confusion: np.ndarray) -> float | None:
    shares = confusion / confusion.sum()
    by_chance = shares.sum(axis=0) @ shares.sum(axis=1)
    observed = confusion.trace() / confusion.sum()
    return float((observed - by_chance) / (1 - by_chance)) if by_chance < 1 else None


def _macro_auroc(labels: np.ndarray, probabilities: np.ndarray, present: np.ndarray) -> float:
    areas = [
        binary_auroc(torch.tensor(probabilities[:, index]), torch.tensor(labels == index).long())
        for index in present
    ]
    return float(np.mean([min(area.item(), 1) for area in areas]))  # float32 sums can pass 1
