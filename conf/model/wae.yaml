defaults:
  - ae

sizes: [256, 32]
code: linear
layerwise: false
penalties:
  mmd: 100.0
