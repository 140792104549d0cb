defaults:
  - token_energy

_target_: spallbench.models.detectors.anomaly_transformer.AnomalyTransformer
width: 64
heads: 4
layers: 3
inner_width: 64
discrepancy_weight: 3.0  # lambda
scoring:
  temperature: 1.0       # of the tokens' weights; it needs no new fit
