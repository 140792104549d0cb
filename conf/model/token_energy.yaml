defaults:
  - rms

_target_: spallbench.models.detectors.token_energy.TokenEnergy
domain: spectrum   # a token is a spectrum; or waveform: a sample
revolutions: null  # in each token; default: 2, or 1 in a window of fewer than 9
bands: null        # pool its bins into so many
log: false         # of the amplitudes
tokens: 32         # in a sequence
