_target_: spallbench.runs.mirror.Mirror
