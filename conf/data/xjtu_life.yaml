# Whole runs, each a fold. No onsets are published.
defaults:
  - override /split@_global_.split: life

_target_: spallbench.datasets.readers.xjtu.XjtuLife
simulation:
  seconds: 1.28
channels: [horizontal]  # horizontal, vertical
label: run
select:
  run: Bearing1_1  # to Bearing3_5
  rpm: null        # 2100, 2250, 2400
