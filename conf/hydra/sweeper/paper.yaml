# For an experiment's defaults: a table under the paper's protocol, and with no shared samples.
cases:
  protocol:
    paper's protocol: [split=random]
    no shared samples: [split=time]
across: protocol
metrics: [accuracy]
