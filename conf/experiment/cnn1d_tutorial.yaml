# @package _global_
# The tutorial's windows, which overlap by 97%.
defaults:
  - /hydra/sweeper/paper
  - override /data: cwru4
  - override /model: cnn1d

data:
  step: 28

trainer:
  max_epochs: 2  # of about 1,500 steps each; the tutorial has 100

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
    metrics: [accuracy, balanced_accuracy]
