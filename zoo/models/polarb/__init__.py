"""PolarB, which won the dispatching task of the KDD Cup 2020."""
