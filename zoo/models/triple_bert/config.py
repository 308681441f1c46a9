"""The settings of our Triple-BERT. `configs/model/triple_bert.yaml` holds their values."""

from dataclasses import dataclass
from typing import TypedDict

from zoo.errors import ZooError
from zoo.learners.pooling.online_q import OnlineQConfig


class Schedules(TypedDict):
    """Each in a stage's first epoch and in its last."""

    learning_rate: tuple[float, float]
    noise: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class TripleBertConfig(OnlineQConfig):
    """`OnlineQConfig` explains the settings that every method has. Its `learning_rate` and `noise` are stage 2's.

    Stage 1:
        pretrain_epochs: Its epochs, out of `trainer.max_epochs`.
        pretrain: Its `learning_rate` and `noise`.

    Stage 2:
        critic: The `width`, `layers`, `heads` and `feed_forward` of each critic's BERT.
        critic_batch: The steps of a batch that the critics see. None: all.
        critic_every: The critics take part in one update in so many.
        policy_delay: Of those, they move the actor in one in so many.
        policy_weight: The weight of that gradient. At 0 nothing of the critics would reach the actor, so they rest.
    """

    pretrain_epochs: int
    pretrain: Schedules

    critic: dict[str, int]
    critic_batch: int | None
    critic_every: int = 1
    policy_delay: int
    policy_weight: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.policy_delay, self.critic_every) < 1 or (self.critic_batch is not None and self.critic_batch < 1):
            raise ZooError("model.policy_delay, model.critic_every and model.critic_batch must be at least 1.")
        if not min(*self.pretrain["noise"], *self.pretrain["learning_rate"]) > 0:
            raise ZooError("model.pretrain.noise and .learning_rate are each two positive numbers.")
