_target_: spallbench.models.networks.mfcnn_gru.MfcnnGru
window: 1024         # a square number
widths: [16, 32, 64]
dropout: 0.2
scan: rows           # or all: one pass over every position
fusion_weight: 0.5   # the convolution's share
learn_fusion: false
