defaults:
  - input: symplectic

_target_: spallbench.models.matrix_machines.RSMM
family: estimator
window: 2048
matrices: true
tau: 0.1       # of the weights' nuclear norm
low_rank: 1.0  # of each clean matrix's nuclear norm
sparsity: 0.5  # of each outlier matrix's l1 norm
growth: 1.1    # of the ADMM penalty in each iteration
tol: 1e-3
max_iter: 200
n_jobs: -1
