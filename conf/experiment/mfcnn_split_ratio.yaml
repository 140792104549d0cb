# @package _global_
# MFCNN-GRU, Tab. 5. The curves of its Figs. 14 and 15 are on the dashboard.
defaults:
  - /hydra/sweeper/paper
  - override /data: phm

data:
  batch_size: 128  # the paper's best

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: mfcnn_gru,alexnet,ghostnet,mobilenet_v2
      split.train_ratio: 0.7,0.6,0.8
      seed: 0,1,2
