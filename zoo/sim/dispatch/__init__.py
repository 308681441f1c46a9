"""`policy.dispatch`: the caller's tables become the simulators' own observations, and the decision a table."""
