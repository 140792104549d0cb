# The default. The rate is trainer.learning_rate, unless the file has `lr`.
_target_: torch.optim.Adam
weight_decay: 0.0
