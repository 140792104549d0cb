defaults:
  - rms

_target_: spallbench.models.detectors.envelope.Envelope
