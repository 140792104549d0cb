# The plain autoencoder. Every other one is this file with some values changed.
_target_: spallbench.models.autoencoders.autoencoder.Autoencoder
family: autoencoder
window: 2048
domain: spectrum       # or waveform
encoder: dense         # or conv, multiscale, lstm
sizes: [128]           # of each layer: units, or channels
activation: relu       # below the last layer; or sigmoid, linear
code: relu             # of the last layer; or sigmoid, linear, gaussian (variational)
masking: 0.0           # the share of input values set to zero
noise: 0.0             # the deviation of Gaussian noise on the input
penalties:             # beside half the summed squared error of a window
  weight_l2: 0.0
  weight_l1: 0.0       # with weight_l2, the elastic net
  weight_l21: 0.0
  code_l1: 0.0
  sparsity: 0.0        # KL(sparsity_target, mean activation)
  sparsity_target: 0.05
  contraction: 0.0     # the encoder's squared Jacobian
  prior_kl: 0.0        # 1 gives the ELBO
  mmd: 0.0
pretrain_epochs: 20    # without labels; for each layer, if layerwise
layerwise: true        # false: all layers at once
freeze_encoder: false  # true: only the head learns from labels
joint_weight: 0.0      # of the autoencoder's loss beside that of the labels
