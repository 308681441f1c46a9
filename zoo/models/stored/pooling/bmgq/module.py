"""Independent double DQN, whose next action comes from the matching."""

from zoo.learners.pooling.learning import IndependentQ
from zoo.models.bmgq.policy import BMGQPolicy


class BMGQ(IndependentQ):
    policy_class = BMGQPolicy
