"""Independent double DQN, whose next action comes from the matching."""

from zoo.models.deeppool.policy import DeepPoolPolicy
from zoo.models.pooling.learning import IndependentQ


class DeepPool(IndependentQ):
    policy_class = DeepPoolPolicy
