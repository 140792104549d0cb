defaults:
  - sdae

activation: sigmoid
code: sigmoid
penalties:
  sparsity: 0.1
