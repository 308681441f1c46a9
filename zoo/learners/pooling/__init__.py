"""What the pooling methods share: a policy that scores pairs, its experience, and per-vehicle Q-learning."""
