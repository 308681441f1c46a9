"""Sweeps and studies: plan many runs, launch them through one runner, and gather them in a table."""
