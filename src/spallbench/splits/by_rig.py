"""Does the model work on another machine?"""

import polars as pl

from spallbench.datasets.catalog import Catalog
from spallbench.errors import InputError
from spallbench.splits.by_group import GroupSplit


class RigSplit(GroupSplit):
    """Trains on the catalog's first data set and tests on the one that `split.test_data` names."""

    def groups(self, catalog: Catalog) -> pl.Series:
        if self.folds or not catalog.recordings["held_out"].any():
            raise InputError("split=rig takes split.test_data=<data set>, and no split.folds.")
        return catalog.recordings["held_out"].replace_strict({True: 0}, default=None)
