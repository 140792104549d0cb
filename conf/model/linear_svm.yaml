defaults:
  - input: symplectic

_target_: sklearn.svm.SVC
family: estimator
window: 2048
kernel: linear
C: 10.0
