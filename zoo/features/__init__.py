"""From an observation to the arrays that a network reads, in NumPy."""
