_target_: pytorch_lightning.loggers.CSVLogger
flush_logs_every_n_steps: 1
