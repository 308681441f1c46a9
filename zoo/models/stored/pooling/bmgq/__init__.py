"""BMG-Q (Hu et al. 2025): independent double DQN with graph attention over nearby vehicles."""
