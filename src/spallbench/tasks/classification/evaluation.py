"""Scoring a fitted classifier on data that it was not made for."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.datasets.labels import faults_named_in
from spallbench.datasets.reader import Fault, parts_label
from spallbench.errors import InputError, listed

log = logging.getLogger(__name__)


def in_common(
    catalog: Catalog, classes: list[str], parts: Sequence[Sequence[str]] | None
) -> tuple[Catalog, np.ndarray]:
    """The catalog labelled as far as a model with these `classes` can answer, and a matrix from
    the model's probabilities to those labels.

    Classes match by name or by their faulty `parts`, whichever tells more of them apart.
    """
    spelling = {name.casefold(): name for name in classes}
    named = {label: spelling.get(label.casefold()) for label in catalog.classes}
    ours = [_label(class_parts) for class_parts in parts or map(_parts_named_in, classes)]
    rows = catalog.recordings.select("label", "faults").iter_rows()
    by_part = {
        label: part_label if (part_label := _label(faults)) in ours else None
        for label, faults in rows
    }
    if None not in ours and _count(by_part) > _count(named):
        matched, answers = by_part, ours
    else:
        matched, answers = named, [*classes]
    if not _count(matched):
        raise InputError(
            f"The model knows the classes {listed(classes)}, and the data have "
            f"{listed(catalog.classes)}. Give them the same labels (for arrays, names as y), or "
            "say which part each means with +data.faults."
        )
    if unscored := [label for label, answer in matched.items() if not answer]:
        log.warning("Not scored, as the model has no such class: %s", listed(unscored))
    labels = [str(answer) for answer in dict.fromkeys(answers)]
    relabelled = pl.col("label").replace_strict(matched, return_dtype=pl.String)
    signals = catalog.signals.with_columns(relabelled).drop_nulls("label")
    pooling = np.array([[answer == label for label in labels] for answer in answers], float)
    return replace(catalog, signals=signals, classes=labels, unscored_classes=unscored), pooling


def _parts_named_in(label: str) -> list[str] | None:
    faults = faults_named_in(label)
    return None if faults is None else [fault.part for fault in faults]


def _label(parts: Sequence[str] | None) -> str | None:
    return None if parts is None else parts_label([Fault(part) for part in parts])


def _count(matches: dict[str, str | None]) -> int:
    return len(set(matches.values()) - {None})
