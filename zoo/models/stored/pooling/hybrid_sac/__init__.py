"""Hybrid multi-agent soft actor-critic (Enders et al. 2023)."""
