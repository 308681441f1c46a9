"""The learning rules that several papers share."""
