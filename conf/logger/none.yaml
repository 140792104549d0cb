_target_: pytorch_lightning.loggers.logger.DummyLogger
