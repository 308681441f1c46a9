"""What the street's value methods share: a policy, its targets from the matching's prices, and Q-learning."""
