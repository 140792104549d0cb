# Tests on another data set.
_target_: spallbench.splits.by_rig.RigSplit
test_data: null    # any option of data=
test_settings: {}  # changes to it: +split.test_settings.root=DIR
