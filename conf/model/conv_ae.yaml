defaults:
  - ae

encoder: conv
sizes: [16, 32, 16]
layerwise: false
