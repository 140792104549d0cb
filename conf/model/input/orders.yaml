# Envelope lines at the bearing's fault orders. It needs the shaft speed, and a long window.
_target_: spallbench.models.orders.features.OrderFeatures
scaler: per_entry  # fitted on the training windows; or overall, none
