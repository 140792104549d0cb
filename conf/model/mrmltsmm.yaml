defaults:
  - idsmm

_target_: spallbench.models.matrix_machines.MRMLTSMM
