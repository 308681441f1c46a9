"""Inputs and blocks that the learned pooling methods share."""
