defaults:
  - token_energy

_target_: spallbench.models.detectors.reconstructor.Reconstructor
encoder: dense
sizes: [32, 4]
masking: 0.0
noise: 0.0
