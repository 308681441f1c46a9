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
        policy_delay: The updates from one in which the critics move the actor to the next.
        policy_weight: The weight of that gradient. At 0 nothing of the critics would reach the actor, so they rest.
    """

    pretrain_epochs: int
    pretrain: Schedules

    critic: dict[str, int]
    critic_batch: int | None
    policy_delay: int
    policy_weight: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.policy_delay < 1 or (self.critic_batch is not None and self.critic_batch < 1):
            raise ZooError("model.policy_delay and model.critic_batch must be at least 1.")
        if not min(*self.pretrain["noise"], *self.pretrain["learning_rate"]) > 0:
            raise ZooError("model.pretrain.noise and .learning_rate are each two positive numbers.")
