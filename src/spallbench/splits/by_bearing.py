"""Does the model recognise a fault on a bearing that it has never seen?"""

from collections import Counter

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.datasets.task import without_classes
from spallbench.errors import Declined, listed
from spallbench.splits.by_group import GroupSplit
from spallbench.splits.spans import natural_order

_DEFAULT_MOST_FOLDS = 5


class BearingSplit(GroupSplit):
    """Tests on bearings that training has not seen.

    Groups follow `data.bearing_group`; without it, each class's bearings are dealt out.
    """

    def groups(self, catalog: Catalog) -> pl.Series:
        table = catalog.recordings
        per_class = Counter(table.unique(["label", "bearing"])["label"])
        if single := [name for name in catalog.classes if per_class[name] < 2]:
            raise Declined(
                f"split=bearing needs two or more bearings of each class; these have one: "
                f"{listed(single, 4)}. Use data with more, such as data=cwru_bearings, "
                "or state your files' bearings in a manifest or data.pattern. "
                f"{without_classes(catalog.classes, single)}"
            )
        if table["bearing_group"].is_not_null().any() and not self.folds:
            return _stated_groups(table)
        bearings = natural_order(table["bearing"])
        count = self.folds or min(*per_class.values(), _DEFAULT_MOST_FOLDS)
        if count > len(bearings):
            raise Declined(f"split.folds={count} is more than the {len(bearings)} bearings.")
        labels = dict(table.group_by("bearing").agg(pl.col("label").unique().sort()).iter_rows())
        dealt = sorted(bearings, key=lambda bearing: labels[bearing])
        return table["bearing"].replace_strict({name: n % count for n, name in enumerate(dealt)})


def _stated_groups(table: pl.DataFrame) -> pl.Series:
    names = natural_order(table["bearing_group"])
    spread = table.group_by("bearing").agg(pl.col("bearing_group").n_unique())
    if len(names) < 2 or spread["bearing_group"].max() != 1 or table["bearing_group"].has_nulls():
        raise Declined(
            "data.bearing_group must put each bearing into exactly one of two or more groups. "
            "Set it to null to have the bearings dealt out."
        )
    return table["bearing_group"].replace_strict(names, range(len(names)))
