# @package _global_
# Trains and calibrates on healthy running, and tests on the rest. For detectors.
split:
  _target_: spallbench.splits.by_life.LifeSplit
  val_ratio: 0.3333    # of the healthy side, for calibration
  # Each is a snapshot's name or a fraction of the run. Public sets have their own defaults.
  healthy_until: null  # the last snapshot for training and calibration
  onset: null          # the first that is assumed faulty; without it, only alarms are reported
  unsure_from: null    # those from here to the onset count neither way
  early_until: null    # those after it do not count

data:
  batch_size: 32
  windows_per_class: 512

trainer:
  max_epochs: 10  # with more, a network learns to copy its input, faults included
