"""Q-learning in which all vehicles share one network. As it stands, it is independent double DQN."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from zoo.city import City
from zoo.datamodules.episodes import Record
from zoo.errors import ZooError
from zoo.learners.method import Method
from zoo.learners.policy import LearnedPolicy
from zoo.learners.polyak import polyak_update
from zoo.learners.pooling.collector import Collector
from zoo.learners.pooling.experience import Batch, Step
from zoo.learners.pooling.explorer import Keeping
from zoo.learners.pooling.losses import vehicle_loss
from zoo.learners.pooling.policy import Noise, ScoringPolicy
from zoo.nets.pooling.values import Estimate
from zoo.sim.pooling import PoolingScenario

Network = TypeVar("Network", bound=nn.Module)


class IndependentQ(Method):
    """Targets are lambda-returns with this `trace`, worked out once, when an episode enters replay.

    `learning_rate` and `noise` give a first and a last value, between which they fall geometrically. `vehicle_noise`
    is a multiple of `noise`. `shared_weight` weighs the TD error that a step's vehicles share.
    A vehicle pays `price_share` of its order's dual price. With `marginal`, its value is then what the fleet would lose
    without it, less the fleet's average of that. Replay keeps a `sample` of each step, if the network can do with one.
    """

    policy_class: ClassVar[type[ScoringPolicy]]
    policy: ScoringPolicy
    logged: Sequence[str] = ("episode_reward", "td_loss", "q")
    spare_pairs: int | None = 0  # that replay keeps of a step, beside its matches; None: all

    def __init__(
        self,
        city: City,
        scenario: PoolingScenario,
        policy: dict[str, Any],
        discount: float,
        trace: float,
        tau: float,
        learning_rate: list[float],
        noise: list[float],
        vehicle_noise: float,
        max_gradient_norm: float | None,
        shared_weight: float = 1.0,
        price_share: float | None = None,
        marginal: bool = False,
        sample: int | None = None,
    ) -> None:
        super().__init__(self.policy_class(city, scenario, **policy), list(self.logged), max_gradient_norm)
        if trace is None or not (0 <= discount < 1 and 0 < tau <= 1 and 0 <= trace <= 1):
            raise ZooError("model.discount must lie in [0, 1), model.tau in (0, 1] and model.trace in [0, 1].")
        self.discount, self.trace, self.tau, self.shared_weight = discount, trace, tau, shared_weight
        if sample is not None and sample < 1:
            raise ZooError("model.sample must be at least 1.")
        self.vehicle_noise, self.price_share, self.marginal = vehicle_noise, price_share, marginal
        self.sample = sample if getattr(self.network, "reads_rows_alone", False) else None
        self.schedules = {1: schedule(learning_rate=learning_rate, noise=noise)}
        self.online_and_target: list[tuple[list[Any], list[Any]]] = []  # lists of parameters
        self.target = self.target_copy(self.q_function())

    def q_function(self) -> nn.Module:
        """The network that has a target network."""
        return self.network

    def target_copy(self, online: Network) -> Network:
        """A target network, which moves by `tau` toward `online` after each update."""
        target = deepcopy(online).requires_grad_(False)
        self.online_and_target.append((list(online.parameters()), list(target.parameters())))
        return target

    @property
    def stage(self) -> int:
        return 1

    @property
    def noise(self) -> Noise:
        return Noise(self.scheduled("noise"), self.vehicle_noise * self.scheduled("noise"))

    @property
    def keeping(self) -> Keeping:
        return Keeping(self.spare_pairs, price_share=self.price_share, marginal=self.marginal, sample=self.sample)

    def training_step(self, batch: Batch, index: int) -> Tensor:
        return self.own_loss(self.network(batch.frames), batch)

    def own_loss(self, estimate: Estimate, batch: Batch) -> Tensor:
        q = estimate.q(batch.frames, batch.taken)
        loss = vehicle_loss(q, batch.returns, batch.frames.vehicle_sets, self.shared_weight)
        self.record(td_loss=loss, q=q.sum() / max(len(q), 1))
        return loss

    def collector(self) -> Collector:
        return Collector(self.policy, self.target, self.discount, self.trace, self.keeping)

    def batch(self, steps: list[Record], following: list[Record]) -> Any:
        return Batch.of([Step.of(step) for step in steps], self.device)

    def stage_epochs(self) -> range:
        return range(self.trainer.max_epochs or 1)

    def scheduled(self, name: str) -> float:
        (first, last), epochs = self.schedules[self.stage][name], self.stage_epochs()
        return first * (last / first) ** ((self.current_epoch - epochs.start) / max(len(epochs) - 1, 1))

    def parameter_groups(self) -> list[list[Any]]:
        return [online for online, _ in self.online_and_target]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam([{"params": group} for group in self.parameter_groups()], self.scheduled("learning_rate"))

    def on_train_epoch_start(self) -> None:
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.scheduled("learning_rate")

    def on_train_batch_end(self, *_: Any) -> None:
        for online, target in self.online_and_target:
            polyak_update(online, target, self.tau)

    def start_from(self, policy: LearnedPolicy) -> None:
        super().start_from(policy)
        self.target.load_state_dict(self.network.state_dict())


def schedule(**first_and_last: list[float]) -> dict[str, list[float]]:
    for name, values in first_and_last.items():
        if np.shape(values) != (2,) or not min(values) > 0:
            raise ZooError(f"A {name} must be two positive numbers, the first and the last, not {values!r}.")
    return first_and_last
