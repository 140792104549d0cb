# Envelope lines at the bearing's fault orders. It needs the shaft speed, and a long window.
_target_: spallbench.models.orders.features.OrderFeatures
scaler: none  # as order_net needs; for other estimators, per_entry
