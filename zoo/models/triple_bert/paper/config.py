"""The settings of `model=triple_bert_paper` and `model=iddqn_paper`."""

from dataclasses import dataclass
from typing import TypedDict

from zoo.errors import ZooError

FirstAndLast = tuple[float, float]  # a value falls geometrically between them, over the epochs of a stage


class ViewSettings(TypedDict):
    authors_units: bool  # coordinates from 0 to 1 and times in hours; else centred, and of about unit size


class ActorSettings(TypedDict):
    width: int  # of an embedding
    rider_width: int  # of the LSTM over a vehicle's riders
    qk_widths: list[int]  # the layers of the query's MLP, and of the key's
    qk_squared: bool  # a square keeps the key positive, as in the authors' code; the paper has a softplus
    qk_normalised: bool  # false: the key is neither positive nor of unit length
    wait_head: bool  # a value for taking no order, which is otherwise 0
    dueling: bool  # QK-attention gives a pair's advantage over waiting, and not its whole Q
    bert: dict[str, int] | None  # its `layers`, `heads` and `feed_forward` width


class PolicySettings(TypedDict):
    view: ViewSettings
    actor: ActorSettings


class Schedules(TypedDict):
    learning_rate: FirstAndLast
    noise: FirstAndLast


@dataclass(frozen=True, kw_only=True)
class PaperConfig:
    """An actor without a BERT has stage 1 alone.

    Both stages:
        policy: What acts, and is saved.
        discount: For a minute.
        tau: The share of the way that a target network moves toward the online one after an update.
        max_gradient_norm: The actor's gradient and the critics' are each clipped to it.
        learning_rate: Adam's, in the last stage.
        noise: Exploration in the last stage. In stage 1 it is epsilon, the chance that a pair's Q is made huge. In
            stage 2 it is the standard deviation of what is added to a pair's probability.
        reward_scale: Multiplies the rewards of stage 1. Those of stage 2 are divided by the fleet's size.

    With a stage 2:
        pretrain_epochs: How many epochs stage 1 takes. With `init=` it takes none.
        pretrain: The `learning_rate` and `noise` of stage 1.
        critic: Each critic's `width`, and the `layers`, `heads` and `feed_forward` width of its BERT.
        policy_delay: The actor moves at one update in so many.
        policy_weight: Of the policy gradient.
        entropy_weight: Of the bonus for the mean entropy of a vehicle's probabilities.

    Not as published:
        baseline_draws: With 0, the gradient is for the replayed matching, with baseline 0. With 2 or more, it is for
            so many matchings drawn from the actor, and the baseline is their mean value.
        critic_prior: The critics' value of a matching starts as stage 1's, and their BERTs learn a correction.
    """

    policy: PolicySettings
    discount: float
    tau: float
    max_gradient_norm: float | None
    learning_rate: FirstAndLast
    noise: FirstAndLast
    reward_scale: float

    pretrain_epochs: int = 0
    pretrain: Schedules | None = None
    critic: dict[str, int] | None = None
    policy_delay: int = 1
    policy_weight: float = 1.0
    entropy_weight: float = 0.0
    baseline_draws: int = 0
    critic_prior: bool = False

    def __post_init__(self) -> None:
        if not (0 <= self.discount < 1 and 0 < self.tau <= 1 and self.policy_delay >= 1):
            raise ZooError("Need 0 <= model.discount < 1, 0 < model.tau <= 1 and model.policy_delay >= 1.")
        if not all(min(*stage["learning_rate"], *stage["noise"]) > 0 for stage in self.schedules.values()):
            raise ZooError("A learning_rate or a noise must be two positive numbers, the first and the last.")
        if self.baseline_draws == 1:
            raise ZooError("model.baseline_draws must be 0, or at least 2: one draw would be its own baseline.")
        if self.critic is None and (self.baseline_draws or self.critic_prior):
            raise ZooError("model.baseline_draws and model.critic_prior need a stage 2: use model=triple_bert_paper.")
        if len({self.policy["actor"]["bert"] is None, self.critic is None, self.pretrain is None}) > 1:
            raise ZooError(
                "Stage 2 needs model.policy.actor.bert, model.critic and model.pretrain, and stage 1 alone "
                "(model=iddqn_paper) takes none of them."
            )

    @property
    def schedules(self) -> dict[int, Schedules]:
        """For each stage that there is."""
        last = Schedules(learning_rate=self.learning_rate, noise=self.noise)
        return {1: last} if self.pretrain is None else {1: self.pretrain, 2: last}
