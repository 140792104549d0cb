defaults:
  - token_energy

_target_: spallbench.models.detectors.anomaly_transformer.AnomalyTransformer
width: 32
heads: 4
layers: 3
inner_width: 32
discrepancy_weight: 0.001  # lambda. At the original 3, this size learns no reconstruction
scoring:
  temperature: 1.0         # of the tokens' weights; it needs no new fit
