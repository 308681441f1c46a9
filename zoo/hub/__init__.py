"""Saved models: their folders, the published ones, and loading."""
