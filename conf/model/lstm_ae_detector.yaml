defaults:
  - ae_detector

encoder: lstm
sizes: [32]
