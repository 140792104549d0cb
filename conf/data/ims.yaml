# Run 2: healthy up to snapshot 500, and bearing 1's outer race from 533. With split=time, these
# are two classes.
defaults:
  - override /split@_global_.split: life

_target_: spallbench.datasets.readers.ims.Ims
simulation:
  seconds: 1.0
channels: [bearing1]  # bearing1 to bearing4; run 1 also has bearing1_y to bearing4_y
label: fault
select:
  run: 2  # 1 and 3 have no known onset, and so no fault tag
