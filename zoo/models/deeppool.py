"""DeepPool (Al-Abbasi, Ghosh and Aggarwal 2019), https://arxiv.org/abs/1903.03882, as the Triple-BERT paper uses it.

Independent double DQN with an MLP, which is the shared learner and the shared network as they stand.
"""

from zoo.learners.pooling.online_q import OnlineQ
from zoo.learners.pooling.policy import RoutePolicy
from zoo.nets.pooling.values import RouteValues


class DeepPoolPolicy(RoutePolicy):
    kind = "deeppool"
    network_class = RouteValues


class DeepPool(OnlineQ):
    policy_class = DeepPoolPolicy
