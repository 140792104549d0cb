defaults:
  - conv_ae

masking: 0.3
