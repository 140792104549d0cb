# Tests on the end of each recording.
_target_: spallbench.splits.by_time.TimeSplit
