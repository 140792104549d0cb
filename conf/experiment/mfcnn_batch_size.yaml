# @package _global_
# MFCNN-GRU, Tab. 4.
defaults:
  - /hydra/sweeper/paper
  - override /data: phm

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.batch_size: 32,64,128,256
      seed: 0,1,2
    metrics: [accuracy, fit_seconds]
