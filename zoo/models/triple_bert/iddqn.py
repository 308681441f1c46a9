"""Stage 1: independent double DQN. All vehicles share one network, and each learns from its own rewards."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from zoo.arrays import Floats, Ints, offsets_of
from zoo.city import City
from zoo.datamodules.replay import Record
from zoo.errors import ZooError
from zoo.models.base import Method
from zoo.models.policy import LearnedPolicy
from zoo.models.triple_bert.actor import Actor, Estimate
from zoo.models.triple_bert.experience import Batch, Explorer, Step, join_matchings
from zoo.models.triple_bert.losses import lambda_returns, vehicle_loss
from zoo.models.triple_bert.policy import Noise, TripleBertPolicy
from zoo.nets.pooling.batch import Frames
from zoo.sim.pooling import PoolingScenario

STEPS_AT_ONCE = 10  # when an episode's returns are worked out
Network = TypeVar("Network", bound=nn.Module)
Stretch = tuple[list[Step], Batch, Estimate]  # some steps of an episode, and the target network's view of them


class Following:
    """The steps after a batch's. They stay on the host, where the matching runs."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps


class IDDQN(Method):
    """`learning_rate` and `noise` give a first and a last value, between which they fall geometrically.
    `vehicle_noise` is a multiple of `noise`.

    With a `trace`, targets are lambda-returns, worked out once when an episode enters replay. With None they are
    one-step targets, worked out at every update as published.
    """

    policy: TripleBertPolicy
    network: Actor
    logged: Sequence[str] = ("episode_reward", "td_loss", "q")
    price_share: float | None = None  # independent vehicles pay nothing for the orders that they take

    def __init__(
        self,
        city: City,
        scenario: PoolingScenario,
        policy: dict[str, Any],
        discount: float,
        trace: float | None,
        tau: float,
        shared_weight: float,
        learning_rate: list[float],
        noise: list[float],
        vehicle_noise: float,
        max_gradient_norm: float | None,
    ) -> None:
        super().__init__(TripleBertPolicy(city, scenario, **policy), list(self.logged), max_gradient_norm)
        if not (0 <= discount < 1 and 0 < tau <= 1 and 0 <= (trace or 0) <= 1):
            raise ZooError("model.discount must lie in [0, 1), model.tau in (0, 1] and model.trace in [0, 1].")
        if trace is None and not self.policy.view.whole_fleet:
            raise ZooError("One-step targets (model.trace=null) need model.policy.view.whole_fleet=true.")
        self.discount, self.trace, self.tau, self.shared_weight = discount, trace, tau, shared_weight
        self.vehicle_noise = vehicle_noise
        self.schedules = {1: schedule(learning_rate=learning_rate, noise=noise)}
        self.followed: list[tuple[list[Any], list[Any]]] = []  # parameters that learn, and their slow copies
        self.target = self.slow_copy(self.network)

    def slow_copy(self, online: Network) -> Network:
        """A target network, which moves by `tau` toward `online` after each update."""
        target = deepcopy(online).requires_grad_(False)
        self.followed.append((list(online.parameters()), list(target.parameters())))
        return target

    @property
    def stage(self) -> int:
        return 1

    @property
    def noise(self) -> Noise:
        return Noise(self.scheduled("noise"), self.vehicle_noise * self.scheduled("noise"))

    def training_step(self, batch: tuple[Batch, Following], index: int) -> Tensor:
        now, following = batch
        q = self.network(now.frames, with_bert=False).q(now.frames, now.taken)
        target = self.one_step_targets(now, following) if self.trace is None else now.returns
        loss = vehicle_loss(q, target, now.frames.vehicle_sets, self.shared_weight)
        self.record(td_loss=loss, q=q.sum() / max(len(q), 1))
        return loss

    @torch.no_grad()
    def one_step_targets(self, now: Batch, following: Following) -> Tensor:
        """`r + discount Q_target(s', a')`, where the online network's matching picks `a'`."""
        frames = Batch.of(following.steps).frames.to(self.device)
        best = self.matchings(self.network(frames, with_bert=False), frames, following.steps)
        q = self.target(frames, with_bert=False).q(frames, join_matchings(best, following.steps).to(self.device))
        return own_rewards(now) + self.discount * q

    def matchings(
        self, estimate: Estimate, frames: Frames, steps: list[Step], noise: Noise | None = None
    ) -> list[Ints]:
        """Each step's [matches] positions of the pairs that the policy picks by this estimate."""
        merits = split(self.policy.merit_of(estimate.score, frames), [len(step.frame.reward) for step in steps])
        if noise is not None:
            rng = np.random.default_rng(int(torch.randint(2**62, ())))
            merits = [self.policy.perturb(step.frame, x, noise, rng) for step, x in zip(steps, merits, strict=True)]
        return [self.policy.match(step.frame, merit) for step, merit in zip(steps, merits, strict=True)]

    def explorer(self, rng: np.random.Generator) -> Explorer:
        self.policy.with_bert = self.stage == 2
        price_share = self.price_share if self.stage == 2 else None
        return Explorer(self.policy, self.noise, price_share, keeps_all_pairs=self.trace is None)

    @torch.no_grad()
    def records(self, explorer: Explorer) -> list[Record]:
        steps = explorer.steps
        if self.trace is not None:
            parts = [steps[t : t + STEPS_AT_ONCE] for t in range(0, len(steps), STEPS_AT_ONCE)]
            batches = [Batch.of(part).to(self.device) for part in parts]
            estimates = [self.target(batch.frames, self.stage == 2) for batch in batches]
            steps = self.with_returns(list(zip(parts, batches, estimates, strict=True)), self.trace)
        return [step.record() for step in steps]

    def with_returns(self, episode: list[Stretch], trace: float) -> list[Step]:
        """The online network chose each step's best matching, and the target network values it: double DQN."""
        steps, reward, q, value = [], [], [], []
        for part, batch, estimate in episode:
            frames, sizes = batch.frames, [len(step.frame.vehicles) for step in part]
            best = join_matchings([step.best for step in part], part).to(self.device)
            after_prices = estimate._replace(score=estimate.score - batch.price[frames.pair_order])
            steps += part
            reward += split(own_rewards(batch), sizes)
            q += split(estimate.q(frames, batch.taken), sizes)
            value += split(after_prices.q(frames, best), sizes)
        returns = lambda_returns([step.frame.fleet_row for step in steps], reward, q, value, self.discount, trace)
        return [step._replace(returns=own) for step, own in zip(steps, returns, strict=True)]

    def batch(self, steps: list[Record], following: list[Record]) -> tuple[Batch, Following]:
        return Batch.of([Step.of(step) for step in steps]), Following([Step.of(step) for step in following])

    def stage_epochs(self) -> range:
        return range(self.trainer.max_epochs or 1)

    def scheduled(self, name: str) -> float:
        (first, last), epochs = self.schedules[self.stage][name], self.stage_epochs()
        return first * (last / first) ** ((self.current_epoch - epochs.start) / max(len(epochs) - 1, 1))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam([{"params": online} for online, _ in self.followed], self.scheduled("learning_rate"))

    def on_train_epoch_start(self) -> None:
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.scheduled("learning_rate")

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        # No gradient crosses between the groups, so with separate clips one Adam is the same as one for each.
        if self.max_gradient_norm is not None:
            for group in optimizer.param_groups:
                nn.utils.clip_grad_norm_(group["params"], self.max_gradient_norm, foreach=True)

    def on_train_batch_end(self, *_: Any) -> None:
        for online, target in self.followed:
            get_ema_multi_avg_fn(1 - self.tau)(target, online, None)  # type: ignore[call-arg]

    def start_from(self, policy: LearnedPolicy) -> None:
        """A saved stage 1 has no BERT; ours then stays as it was made."""
        weights = policy.network.state_dict()
        if getattr(policy.network, "context", None) is None:
            weights = {
                name: x for name, x in self.network.state_dict().items() if name.startswith("context.")
            } | weights
        self.network.load_state_dict(weights)
        self.target.load_state_dict(weights)


def schedule(**first_and_last: list[float]) -> dict[str, list[float]]:
    for name, values in first_and_last.items():
        if np.shape(values) != (2,) or not min(values) > 0:
            raise ZooError(f"A {name} must be two positive numbers, the first and the last, not {values!r}.")
    return first_and_last


def own_rewards(batch: Batch) -> Tensor:  # [vehicles]
    frames = batch.frames
    rewards = frames.reward.new_zeros(len(frames.vehicles))
    return rewards.index_add(0, frames.pair_vehicle[batch.taken], frames.reward[batch.taken])


def split(values: Tensor, sizes: list[int]) -> list[Floats]:
    return np.split(values.cpu().numpy(), offsets_of(np.array(sizes))[1:-1])
