_target_: spallbench.models.features.Waveform
rows: 1       # each channel is folded into so many
scaler: none  # or overall, per_entry: fitted on the training windows
