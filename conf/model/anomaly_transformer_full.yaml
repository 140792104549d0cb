# @package _global_
# The original's size, lambda, rate and epochs, on every bin.
defaults:
  - anomaly_transformer@model

model:
  bands: null
  tokens: 100
  width: 512
  heads: 8
  layers: 3
  inner_width: 512
  discrepancy_weight: 3.0

trainer:
  learning_rate: 0.0001
  max_epochs: 10
