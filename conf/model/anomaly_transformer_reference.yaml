defaults:
  - anomaly_transformer

scoring:
  temperature: 150.0  # as in the original's code
