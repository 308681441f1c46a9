"""The simulators of both tasks, and what they share: the protocols and the rollout loop."""
