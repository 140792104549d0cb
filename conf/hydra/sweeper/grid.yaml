_target_: hydra_plugins.spallbench_sweeper.GridSweeper
params: {}    # key: values, as on the command line, which wins
cases: {}     # axis: {label: [overrides]}; crossed with each other and with params
across: null  # the axis whose values head the columns of an experiment's table
metrics: []   # of that table
