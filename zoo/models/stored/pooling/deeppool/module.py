"""Independent double DQN, whose next action comes from the matching."""

from zoo.learners.pooling.learning import IndependentQ
from zoo.models.deeppool.policy import DeepPoolPolicy


class DeepPool(IndependentQ):
    policy_class = DeepPoolPolicy
