# @package _global_
# IDSMM, Tabs. 4 and 7 and Figs. 6 and 10. The grids are ours; each fit searches its own by
# 5-fold cross-validation inside its training windows.
defaults:
  - /hydra/sweeper/paper
  - override /data: cwru4
  - override /model: idsmm

hydra:
  mode: MULTIRUN
  sweeper:
    cases:
      samples:
        100/160: [split.train_size=100, split.test_size=160]
        150/200: [split.train_size=150, split.test_size=200]
        5-fold of 260: [split.folds=5, split.train_size=208, split.test_size=52]
        5-fold of 350: [split.folds=5, split.train_size=280, split.test_size=70]
      model:
        smm: [model=smm, "+model.search={C:[10,1,100],tau:[0.1,1]}"]
        rsmm: [model=rsmm, "+model.search={tau:[0.1,0.01]}"]
        ssmm: [model=ssmm, "+model.search={tau:[0.1,0.01,1]}"]
        mrmltsmm: [model=mrmltsmm, "+model.search={rank:[5,3,8]}"]
        idsmm: [model=idsmm, "+model.search={rank:[5,3,8]}"]
    params:
      seed: 0,1,2
    metrics: [accuracy, precision, recall, f1, kappa]
