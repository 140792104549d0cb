data:
  _target_: spallbench.datasets.readers.folder.Folder
  name: folder
  root: rig
  simulated: false
  only_simulated: false
  simulation:
    seconds: 4.0
    seed: 0
  select: {}
  label:
  - label
  classes: null
  optional_classes: []
  bearing_group: null
  channels: null
  resample_to: null
  batch_size: 64
  step: null
  windows_per_class: 256
  gain: null
  label_fraction: 1.0
  imbalance: null
  rebalance: null
  fs: null
  rpm: null
  orders: null
  pattern: null
  manifest: null
model:
  _target_: sklearn.svm.SVC
  name: linear_svm
  window: 2048
  scaling: window
  adabn: false
  family: estimator
  revolutions: null
  input:
    _target_: spallbench.models.features.SymplecticTransform
    scaler: overall
    dimension: 32
    form: log
    standardise: false
  matrices: false
  search: {}
  kernel: linear
  C: 10.0
split:
  _target_: spallbench.splits.by_bearing.BearingSplit
  name: bearing
  train_ratio: 0.7
  val_ratio: 0.15
  folds: null
  fold: null
  train_size: null
  test_size: null
  test_data: null
noise:
  snr_db: null
  train_snr_db: null
trainer:
  max_epochs: 25
  learning_rate: 0.001
  warmup: 0.2
  plateau_epochs: 3
  plateau_factor: 0.5
  class_weights: true
  accelerator: auto
  precision: 32-true
  enable_progress_bar: false
transfer:
  start_from: null
  teacher: null
  fold: null
  temperature: 4.0
  teacher_weight: 0.7
logger:
  _target_: spallbench.runs.mirror.Mirror
seed: 0
output_dir: out
