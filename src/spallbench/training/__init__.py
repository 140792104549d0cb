"""What any task uses to train: a base module, optimisers, callbacks and loggers."""
