defaults:
  - dae

sizes: [256, 128, 64]
