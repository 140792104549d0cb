defaults:
  - anomaly_transformer_recon

trained: false
