"""The public name of the class that a model's learning rule extends."""

from zoo.learners.method import Method

__all__ = ["Method"]
