defaults:
  - ae

code: sigmoid
penalties:
  contraction: 1.0
