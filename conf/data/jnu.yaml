_target_: spallbench.datasets.readers.jnu.Jnu
channels: [vibration]
label: fault
select:
  fault: null  # healthy, inner, outer, ball
  rpm: null    # 600, 800, 1000
