"""NondBREM and NondBCQ (Zhang et al., AAAI 2024): offline reinforcement learning for hailing."""
