# Tests on each load or speed in turn.
_target_: spallbench.splits.by_condition.ConditionSplit
