# Tests on windows drawn at random. With data.step below the window, it leaks.
_target_: spallbench.splits.at_random.RandomSplit
