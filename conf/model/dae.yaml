defaults:
  - ae

masking: 0.3
penalties:
  weight_l2: 0.001
