"""The settings of NondBREM and NondBCQ. `configs/model/nondbrem_paper.yaml` has the published values."""

from dataclasses import dataclass
from typing import Literal

from zoo.errors import ZooError


@dataclass(frozen=True, kw_only=True)
class NondBREMConfig:
    """Equation and line numbers are the paper's.

    The Q-network:
        embedding: Width of a destination cell's learned embedding. An origin's is a quarter of it.
        hidden: Widths of the trunk's layers.
        twins: Separate Q-networks: 1 in NondBREM, 2 in NondBCQ.
        heads: Outputs of each network, which every batch mixes at a random point of the simplex: REM's K.
        sees_destination: Whether the destination's present vehicles and orders are inputs too.
        known_reward: Whether Q is the reward plus the discounted output, so that only the future is learned.
        unit_reward: Whether the mean order is worth 1 in any currency. If not, `scenario.reward_scale` sets the unit.

    The similarity filter (Algorithm 2, lines 3 to 9):
        vae_hidden: Width of the VAE's encoder and decoder.
        vae_latent: Width of its latent code.
        filter_features: The parts of an order that the VAE generates and the filter compares, from `origin`,
            `destination`, `period`, `minutes`, `price` and the constant `one`.
        filter_samples: The most orders generated for one state. None generates as many as the state has.
        beta_floor: The least share of a state's orders that the filter keeps. At 1 it drops none.

    The target (equations 2 and 10):
        gamma: The discount.
        discount_by_duration: Whether `gamma` applies for each period of a trip, or once for the whole trip.
        target: What a next state is worth. `max` is its best order. `shared` is the mean over its vehicles: the best
            orders for as many as get one, and waiting for the rest.
        target_update: Whether the target network moves, and next states are valued, at every `batch` or once an
            `epoch`.
        tau: The share of the way that the target network then moves toward the online one.
        twin_lambda: The weight of the lower twin in the target; the higher has the rest.

    The loss (equations 3, 9 and 11):
        huber: The error beyond which the TD loss is linear. None gives the squared error.
        eta: The weight of the KL term, which draws vehicles toward the next period's orders. 0 switches it off.
        temperature: Of the softmax over a cell's orders in the KL term.
        learning_rate: Adam's first, which falls to 0 along a cosine.
    """

    embedding: int
    hidden: list[int]
    twins: int
    heads: int
    sees_destination: bool
    known_reward: bool
    unit_reward: bool

    vae_hidden: int
    vae_latent: int
    filter_features: list[str]
    filter_samples: int | None
    beta_floor: float

    gamma: float
    discount_by_duration: bool
    target: Literal["shared", "max"]
    target_update: Literal["epoch", "batch"]
    tau: float
    twin_lambda: float

    huber: float | None
    eta: float
    temperature: float
    learning_rate: float

    def __post_init__(self) -> None:
        if self.target not in ("shared", "max") or self.target_update not in ("epoch", "batch"):
            raise ZooError("model.target is shared or max, and model.target_update is epoch or batch.")
