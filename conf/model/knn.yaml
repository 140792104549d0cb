defaults:
  - input: symplectic

_target_: sklearn.neighbors.KNeighborsClassifier
family: estimator
window: 2048
n_neighbors: 5
weights: distance
