"""The public name of the class that a model's policy extends. Unlike `base`, it imports no Lightning."""

from zoo.learners.policy import LearnedPolicy

__all__ = ["LearnedPolicy"]
