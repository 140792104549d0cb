"""The metrics of detection. The first ranks the models."""

from spallbench.tasks.metric import Metric

METRICS = (
    Metric("auroc", "AUROC"),
    Metric("average_precision", "average precision"),
    Metric("precision", "precision"),
    Metric("recall", "recall"),
    Metric("f1", "F1"),
    Metric("false_alarm_rate", "false alarms", higher_is_better=False),
)
DELAY = Metric("delay_snapshots", "delay (snapshots)", higher_is_better=False, unit="")
