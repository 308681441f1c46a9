"""Inputs and blocks that the learned hailing methods share."""
