"""Training runs: the Lightning trainer, its callbacks and its loggers."""
