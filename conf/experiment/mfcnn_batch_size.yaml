# @package _global_
# MFCNN-GRU, Tab. 4.
defaults:
  - override /data: phm
  - override /hydra/sweeper: paper

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.batch_size: 32,64,128,256
      seed: 0,1,2
    metrics: [accuracy, fit_seconds]
