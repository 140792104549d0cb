_target_: spallbench.models.features.Statistics
bands: 16
scaler: per_entry  # fitted on the training windows; or overall, none
