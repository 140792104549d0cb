defaults:
  - input: orders

_target_: spallbench.models.orders.order_net.OrderNet
family: estimator
window: null     # samples; by default from `revolutions`
revolutions: 96  # of the slowest shaft, or as many as the recordings and the protocol allow
scaling: none    # the features ignore the level
hidden: 64
members: 5
penalty: 3.0     # L2
epochs: 60
