# @package _global_
# MFCNN-GRU, Fig. 16. Trained clean; the levels are ours.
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
      noise.snr_db: null,10,4,0,-4
      seed: 0,1,2
