defaults:
  - rms

_target_: spallbench.models.detectors.token_energy.TokenEnergy
domain: spectrum  # a token is a spectrum; or waveform: a sample
revolutions: 1.0  # in each token
bands: null       # pool its bins into so many
log: false        # of the amplitudes
tokens: 32        # in a sequence
