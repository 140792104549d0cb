"""The alarm rule, for a run and for its bundle alike. It needs NumPy alone.

A window's evidence is a row with a number for each kind, such as each channel. A snapshot of a run
to failure goes by the mean of its windows' evidence. An alarm takes several flags in a row.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def mean_evidence(evidence: np.ndarray) -> np.ndarray:
    """The evidence of a snapshot, from that of its windows: (windows, kinds) to (kinds,)."""
    return evidence.mean(axis=0, dtype=np.float64).astype(evidence.dtype)


def anomaly_scores(evidence: np.ndarray) -> np.ndarray:
    """The score of each window or snapshot: its strongest kind of evidence."""
    return evidence.max(axis=-1)


def sustained_scores(scores: np.ndarray, consecutive: int) -> np.ndarray:
    """At each score, the lowest of the last `consecutive`; minus infinity before there are so many.

    An alarm is on where this is above the threshold.
    """
    padded = np.concatenate([np.full(consecutive - 1, -np.inf), scores])
    return sliding_window_view(padded, consecutive).min(axis=1)


def alarms(flagged: np.ndarray, consecutive: int) -> np.ndarray:
    """Whether each flag completes `consecutive` flags in a row."""
    return sustained_scores(flagged, consecutive) > 0
