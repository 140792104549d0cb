defaults:
  - input: symplectic

_target_: spallbench.models.matrix_machines.IDSMM
family: estimator
window: 2048
matrices: true
rank: 5     # the paper's K
C1: 0.1     # of the other class's hinge loss, for each plane
C2: 0.1
C3: 0.01    # of the regulariser, for each plane
C4: 0.01
omega: 1.0  # of SOR
tol: 1e-3
max_iter: 100
