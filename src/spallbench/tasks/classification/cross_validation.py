"""Choosing an estimator's parameters inside its training windows."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

_FOLDS = 5


def choose_by_cross_validation(
    estimator: Any, grid: dict[str, list[Any]], inputs: np.ndarray, labels: np.ndarray
) -> dict[str, Any]:
    """The values in `grid` with the best cross-validated balanced accuracy.

    Ties go to the values listed first, and so does a class too small to be folded.
    """
    folds = min(_FOLDS, int(np.bincount(labels).min()))
    if folds < 2:
        return {name: values[0] for name, values in grid.items()}
    search = GridSearchCV(
        estimator, grid, scoring="balanced_accuracy", cv=folds, refit=False, error_score="raise"
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the final fit reports its own
        return dict(search.fit(inputs, labels).best_params_)
