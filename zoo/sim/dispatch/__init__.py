"""`policy.dispatch`: the caller's tables become arrays, on which a task decides, and the decision a table."""
