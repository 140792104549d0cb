# Every other detector starts from this file.
defaults:
  - override /split@_global_.split: life

_target_: spallbench.models.detectors.indicators.Rms
family: detector
window: null     # a whole snapshot; without a run, the longest that gives 20 calibration scores
scaling: none    # detectors standardise by their healthy training data
trained: true
alarm:
  false_alarm_rate: 0.01  # the threshold is this quantile of the calibration scores,
  min_sigmas: 3.0         # and at least this control limit, which is widened for few scores
  consecutive: 3          # flagged scores in a row raise the alarm
scoring: {}
