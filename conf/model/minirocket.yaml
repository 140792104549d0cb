defaults:
  - input: waveform

_target_: spallbench.models.features.minirocket.minirocket
family: estimator
window: 2048
matrices: true
kernels: 10000
