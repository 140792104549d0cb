"""The metrics of classification. The first ranks the models."""

from spallbench.tasks.metric import Metric

METRICS = (
    Metric("balanced_accuracy", "balanced accuracy"),
    Metric("accuracy", "accuracy"),
    Metric("precision", "precision"),
    Metric("recall", "recall"),
    Metric("f1", "F1"),
    Metric("kappa", "kappa"),
    Metric("auroc", "AUROC"),
)
