defaults:
  - input: orders

_target_: spallbench.models.orders.order_net.OrderNet
family: estimator
window: null      # samples; by default from `revolutions`
revolutions: 96   # of the slowest shaft, or as many as the recordings and the protocol allow
scaling: none     # the features ignore the level
pretrained: true  # on simulation, and only the last layer is fitted; false: all, on these data
penalty: 0.3      # L2
