# The classifiers' default. It reads trainer.warmup, plateau_epochs and plateau_factor.
_target_: spallbench.training.optimization.WarmupPlateau
