# A paper's table, under its own protocol and under one that keeps test samples out of training.
defaults:
  - grid

cases:
  protocol:
    paper's protocol: [split=random]
    no shared samples: [split=time]
across: protocol
metrics: [accuracy]
