defaults:
  - anomaly_transformer

domain: waveform
tokens: 100
