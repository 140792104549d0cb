defaults:
  - input: symplectic

_target_: spallbench.models.matrix_machines.SMM
family: estimator
window: 2048
matrices: true
C: 10.0
tau: 0.1  # of the nuclear norm
rho: 1.0  # of ADMM; it changes the speed, not the optimum
tol: 1e-4
max_iter: 500
