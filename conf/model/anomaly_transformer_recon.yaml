defaults:
  - anomaly_transformer

scoring:
  temperature: 0.0
