# @package _global_
# Three networks on the simulator, tested clean and in noise. Each fit serves both noise levels.
trainer:
  max_epochs: 6

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: mfcnn_gru,cnn1d,wdcnn
      seed: 0,1
      noise.snr_db: null,4
