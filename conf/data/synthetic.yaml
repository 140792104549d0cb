# The simulator's own rig: 4 classes, 3 bearings of each, 3 speeds.
_target_: spallbench.datasets.readers.synthetic.Synthetic
simulated: true
only_simulated: true
simulation:
  seconds: 2.0
channels: [DE]  # DE, FE
label: fault
select:
  fault: null     # healthy, inner, outer, ball
  specimen: null  # 1, 2, 3
  rpm: null       # 1500, 1800, 2100
