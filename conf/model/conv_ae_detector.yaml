defaults:
  - ae_detector

encoder: conv
sizes: [32, 16]
