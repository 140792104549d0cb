"""Does the model hold at a load or speed that it has not seen?"""

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.errors import Declined
from spallbench.splits.by_group import GroupSplit
from spallbench.splits.spans import natural_order

_MOST_CONDITIONS = 30


class ConditionSplit(GroupSplit):
    """Tests on each condition in turn; with folds, the conditions are dealt out to so many."""

    def groups(self, catalog: Catalog) -> pl.Series:
        stated = catalog.recordings["condition"]
        if stated.has_nulls():
            silent = catalog.recordings.filter(stated.is_null())["recording"][0]
            raise Declined(
                f"split=condition needs each recording's load or speed, and {silent} states none. "
                "For your own files, give a condition or rpm in a manifest or data.pattern."
            )
        names = natural_order(stated)
        count = self.folds or len(names)
        if len(names) < max(count, 2):
            raise Declined(
                f"split=condition needs at least {max(count, 2)} conditions, and the data have "
                f"{len(names)}. Widen data.select, lower split.folds, or use split=time."
            )
        if not self.folds and count > _MOST_CONDITIONS:
            raise Declined(f"The data have {count} conditions. Group them with split.folds=5.")
        return stated.replace_strict({name: index % count for index, name in enumerate(names)})
