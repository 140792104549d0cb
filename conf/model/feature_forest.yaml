defaults:
  - input: statistics

_target_: sklearn.ensemble.RandomForestClassifier
family: estimator
window: 2048
scaling: none  # the level is among the features
n_estimators: 100
max_depth: null
