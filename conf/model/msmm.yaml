defaults:
  - smm

_target_: spallbench.models.matrix_machines.MSMM
