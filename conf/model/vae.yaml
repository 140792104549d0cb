defaults:
  - ae

sizes: [256, 32]
code: gaussian
layerwise: false
penalties:
  prior_kl: 1.0
