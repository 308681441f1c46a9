"""Triple-BERT (Zhao and Li, ICLR 2026): independent double DQN, then TD3 with one actor and two critic BERTs."""
