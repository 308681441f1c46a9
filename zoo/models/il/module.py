"""Double DQN over (state, order). Each vehicle learns as if it were alone."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.datamodules.tuples import TupleBatch
from zoo.errors import ZooError
from zoo.features.hailing import order_sets
from zoo.learners.hailing.learning import HailingQ, every_state, value_in_runs
from zoo.models.il.policy import ILPolicy
from zoo.nets.hailing.batch import Actions, StateTensors
from zoo.sim.hailing.log import WAIT, States
from zoo.sim.hailing.observation import HailingObservation
from zoo.sim.hailing.policy import HailingPolicy, top_n
from zoo.sim.hailing.scenario import HailingScenario


class IL(HailingQ):
    """Next states are valued once an epoch: the online network chooses among their orders, and the target values them.

    The target network moves by `tau` after each update. A share `epsilon` of the cells collect at random.
    """

    policy: ILPolicy

    def __init__(
        self,
        city: City,
        scenario: HailingScenario,
        *,
        embedding: int,
        hidden: list[int],
        sees_destination: bool,
        known_reward: bool,
        gamma: float,
        tau: float,
        epsilon: float,
        learning_rate: float,
        eta: float = 0.0,
        temperature: float = 1.0,
    ) -> None:
        if not (0 <= gamma < 1 and 0 < tau <= 1 and 0 <= epsilon <= 1 and temperature > 0):
            raise ZooError(
                "Need 0 <= model.gamma < 1, 0 < model.tau <= 1, 0 <= model.epsilon <= 1 and temperature > 0."
            )
        q = {"embedding": embedding, "hidden": hidden, "sees_destination": sees_destination}
        policy = ILPolicy(city, scenario, q | {"known_reward_gamma": gamma if known_reward else None})
        super().__init__(policy, ["episode_income", "td_loss", "kl", "q_mean"], True, eta, temperature, learning_rate)
        self.gamma, self.tau, self.epsilon = gamma, tau, epsilon

    def training_step(self, batch: TupleBatch, index: int) -> Tensor:
        values, target, kl = self._terms(batch)
        loss = functional.mse_loss(values, target)
        self.record(td_loss=loss, q_mean=values.mean(), **({"kl": kl} if self.eta else {}))
        return loss + self.eta * kl

    def td_errors(self, batch: TupleBatch) -> Tensor:
        values, target, _ = self._terms(batch)
        return values - target

    def _terms(self, batch: TupleBatch) -> tuple[Tensor, Tensor, Tensor]:
        """[tuples] Q, [tuples] `r + gamma^periods V(s')`, and the KL term."""
        self._value_if_new(batch.states)
        logged, values, kl = self.values_and_kl(batch)
        later = self._values[self.tensors.put(batch.next_state)]
        return values.flatten(), logged.reward + self.gamma**logged.periods * later, kl

    def on_train_epoch_start(self) -> None:
        self._value_if_new(self.source.log.states)  # it waits for the device, which no update should

    def _value_if_new(self, states: States) -> None:
        if self.take_up(states):
            self._values = value_in_runs(self.tensors, every_state(states), self.state_values)

    def on_train_batch_end(self, *_: object) -> None:
        self.update_target(self.tau)

    @torch.no_grad()
    def state_values(self, tensors: StateTensors, state: Ints) -> Tensor:
        """[states] the target's Q of the orders that the online network would choose, or of waiting if none."""
        orders = tensors.states.orders.ravel()[state]
        offered, owner = tensors.actions(*order_sets(tensors.states, state)), np.repeat(np.arange(len(state)), orders)
        chosen, share, of_state = self.choices(offered, owner, len(state))
        waiting = self.target_q(tensors.actions(state, np.full(len(state), WAIT))).flatten() * tensors.put(orders == 0)
        return waiting.index_add(0, of_state, share * self.target_q(chosen).flatten())

    def choices(self, offered: Actions, owner: Ints, states: int) -> tuple[Actions, Tensor | float, Tensor]:
        """The orders that a lone vehicle might take, how likely it is to, and the state of each."""
        best = top_n(self.network.q(offered).flatten().cpu().numpy(), owner, np.ones(states, dtype=np.int64))
        return offered.select(self.tensors.put(best)), 1.0, self.tensors.put(owner[best])

    def explorer(self) -> HailingPolicy:
        return _Exploring(self)

    def explore(self, scores: Floats, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        is_random = rng.random(len(observation.idle)) < self.epsilon
        return np.where(is_random[observation.origin], rng.random(len(scores)), scores)


class _Exploring(HailingPolicy):
    def __init__(self, method: IL) -> None:
        self.method = method

    def score(self, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        return self.method.explore(self.method.policy.score(observation, rng), observation, rng)
