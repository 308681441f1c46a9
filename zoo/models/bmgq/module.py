"""Independent double DQN, whose next action comes from the matching."""

from zoo.models.bmgq.policy import BMGQPolicy
from zoo.models.pooling.learning import IndependentQ


class BMGQ(IndependentQ):
    policy_class = BMGQPolicy
