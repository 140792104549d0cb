defaults:
  - linear_svm

kernel: rbf
gamma: 1.0
