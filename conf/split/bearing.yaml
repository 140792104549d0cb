# Tests on each group of physical bearings in turn.
_target_: spallbench.splits.by_bearing.BearingSplit
