"""Transition tuples for training: a fixed log for offline methods, replay for online ones."""
