_target_: spallbench.datasets.readers.jnu.Jnu
simulation:
  seconds: 15.0
channels: [vibration]
label: fault
select:
  fault: null  # healthy, inner, outer, ball
  rpm: null    # 600, 800, 1000
