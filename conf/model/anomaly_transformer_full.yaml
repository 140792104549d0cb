# @package _global_
# The original's size, lambda and learning rate.
defaults:
  - anomaly_transformer@model

model:
  revolutions: 1
  tokens: 100
  width: 512
  heads: 8
  layers: 3
  inner_width: 512
  discrepancy_weight: 3.0

trainer:
  learning_rate: 0.0001
