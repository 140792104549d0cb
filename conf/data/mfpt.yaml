_target_: spallbench.datasets.readers.mfpt.Mfpt
simulation:
  seconds: 3.0
channels: [vibration]
label: fault
optional_classes: [healthy]
select:
  fault: null  # healthy, inner, outer
  load: null   # pounds
