defaults:
  - idsmm

_target_: spallbench.models.matrix_machines.TMRSMM
C3: 1e-4
C4: 1e-4
