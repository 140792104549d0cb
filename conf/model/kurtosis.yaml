defaults:
  - rms

_target_: spallbench.models.detectors.indicators.Kurtosis
