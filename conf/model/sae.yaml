defaults:
  - ae

code: sigmoid
penalties:
  sparsity: 0.1
