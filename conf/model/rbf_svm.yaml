defaults:
  - input: symplectic

_target_: sklearn.svm.SVC
family: estimator
window: 2048
kernel: rbf
C: 10.0
gamma: 1.0
