import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from spallbench.tasks.classification.scoring import (
    class_report,
    confusion_matrix,
    overall_metrics,
    part_report,
)


@given(st.integers(2, 7), st.integers(0, 3), st.integers(0, 1000), st.booleans())
def test_scores_equal_scikit_learns_also_with_absent_classes(present, absent, seed, ties):
    rng = np.random.default_rng(seed)
    classes = present + absent
    used = np.sort(rng.permutation(classes)[:present])
    labels = np.concatenate([used, rng.choice(used, 60, p=rng.dirichlet(np.ones(present)))])
    scores = rng.dirichlet(np.ones(classes), len(labels)) + 0.2 * np.eye(classes)[labels]
    scores = (scores / 1.2).round(1 if ties else 12)
    predicted = scores.argmax(axis=1)

    with warnings.catch_warnings(action="ignore"):
        balanced = metrics.balanced_accuracy_score(labels, predicted)
    by_class = metrics.precision_recall_fscore_support(
        labels, predicted, labels=used, zero_division=0
    )
    assert overall_metrics(labels, scores) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, predicted),
            "balanced_accuracy": balanced,
            "precision": by_class[0].mean(),
            "recall": by_class[1].mean(),
            "f1": by_class[2].mean(),
            "kappa": metrics.cohen_kappa_score(labels, predicted),
            "auroc": np.mean([metrics.roc_auc_score(labels == c, scores[:, c]) for c in used]),
        },
        abs=1e-6,
    )
    confusion = confusion_matrix(labels, scores)
    assert (confusion == metrics.confusion_matrix(labels, predicted, labels=range(classes))).all()
    report = class_report(confusion, range(classes))
    np.testing.assert_allclose([list(report[c].values()) for c in used], np.transpose(by_class))
    assert all(report[c]["recall"] is None for c in range(classes) if c not in used)


def test_part_detection_equals_scikit_learns_multilabel_scores():
    parts = [set(), {"inner"}, {"outer"}, {"inner", "outer"}, {"ball", "inner"}]
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(5, size=200), rng.random((200, 5))
    indicators = np.array([[name in own for name in ("ball", "inner", "outer")] for own in parts])
    expected = metrics.precision_recall_fscore_support(
        indicators[labels], indicators[scores.argmax(1)]
    )
    report = part_report(confusion_matrix(labels, scores), parts)
    np.testing.assert_allclose(
        [list(row.values()) for row in report.values()], np.transpose(expected)
    )


def test_auroc_separates_probabilities_that_float32_would_merge():
    doubt = np.array([1e-12, 1e-11, 1e-10, 1e-9])
    scores = np.stack([1 - doubt, doubt], axis=1)
    assert overall_metrics(np.array([0, 0, 1, 1]), scores)["auroc"] == 1


def test_undefined_metrics_are_none():
    result = overall_metrics(np.array([1, 1]), np.array([[0.1, 0.9], [0.2, 0.8]]))
    assert (result["accuracy"], result["kappa"], result["auroc"]) == (1, None, None)
