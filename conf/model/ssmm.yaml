defaults:
  - input: symplectic

_target_: spallbench.models.matrix_machines.SSMM
family: estimator
window: 2048
matrices: true
gamma: 0.001  # of the l1 norm
tau: 0.1  # of the nuclear norm
rho: 0.05  # of ADMM; it changes the speed, not the optimum
tol: 1e-4
max_iter: 2000
