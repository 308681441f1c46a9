"""A Q-network over hailing tuples: its scaler, target network, optimiser and KL term."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Ints
from zoo.datamodules.tuples import TupleBatch
from zoo.features.hailing import order_sets
from zoo.learners.hailing.losses import distribution_gap
from zoo.learners.method import Method
from zoo.learners.policy import LearnedPolicy
from zoo.learners.polyak import polyak_update
from zoo.learners.schedules import with_cosine_decay
from zoo.nets.devices import send
from zoo.nets.hailing.batch import Actions, StateTensors
from zoo.nets.segments import log_softmax_in_groups
from zoo.sim.hailing.log import END, States

# Next states are valued in runs of about this many orders, which stay in the processor's cache.
ORDERS_AT_ONCE = 16_384
# Keeps the KL term finite where a cell would have no vehicle.
SPARE_VEHICLES = 0.5


class HailingQ(Method):
    """The policy's network has a `scaler` and a `q`. `eta` weighs the KL term, whose softmax has this `temperature`."""

    network: Any
    tensors: StateTensors  # of this epoch's states

    def __init__(
        self, policy: Any, logged: list[str], unit_reward: bool, eta: float, temperature: float, learning_rate: float
    ) -> None:
        super().__init__(policy, logged, max_gradient_norm=10.0)
        self.target_q = deepcopy(self.network.q).requires_grad_(False)
        self.reward_per_price = None if unit_reward else policy.scenario.reward_scale
        self.eta, self.temperature, self.learning_rate = eta, temperature, learning_rate
        self._states: States | None = None

    def setup(self, stage: str) -> None:
        if not self.network.scaler.is_fitted:
            self.network.scaler.fit(self.source.typical_states(), self.reward_per_price)

    def start_from(self, policy: LearnedPolicy) -> None:
        super().start_from(policy)
        self.target_q.load_state_dict(self.network.q.state_dict())

    def configure_optimizers(self) -> Any:
        return with_cosine_decay(self.adam(self.network.parameters(), self.learning_rate), self.trainer.max_epochs)

    def td_errors(self, batch: TupleBatch) -> Tensor:
        """[tuples] Q less its target, as the policy sees both."""
        raise NotImplementedError

    def take_up(self, states: States) -> bool:
        """Move an epoch's states to the device, once. Returns whether they are new."""
        is_new = states is not self._states
        if is_new:
            self._states, self.tensors = states, StateTensors(states, self.network.scaler)
        return is_new

    def update_target(self, tau: float) -> None:
        polyak_update(self.network.q.parameters(), self.target_q.parameters(), tau)

    def choice_probabilities(self, values: Tensor, state: Tensor, states: int) -> Tensor:
        """[orders] pi: the softmax of Q / temperature over the orders of each state."""
        return log_softmax_in_groups(values / self.temperature, state, states).exp()

    def values_and_kl(self, batch: TupleBatch) -> tuple[Actions, Tensor, Tensor]:
        """The batch's actions, their [tuples, twins, heads] Q, and the KL term of its period, from one pass."""
        tuples, cells = len(batch.state), self.tensors.cells
        period = order_sets(batch.states, batch.moment * cells + np.arange(cells if self.eta else 0))
        both = self.tensors.actions(np.append(batch.state, period[0]), np.append(batch.order, period[1]))
        values = self.network.q(both)
        kl = self._kl(batch.states, batch.moment, both.select(slice(tuples, None)), values[tuples:].mean(dim=(1, 2)))
        return both.select(slice(tuples)), values[:tuples], kl

    def _kl(self, states: States, moment: int, offered: Actions, values: Tensor) -> Tensor:
        idle, leaving = states.idle[moment], np.minimum(states.idle[moment], states.orders[moment])
        present = idle - leaving + states.arriving[moment, 0] + SPARE_VEHICLES
        counts = leaving, present, states.orders[moment + 1]
        dispatched, staying, next_orders = send(self.device, *counts, dtype=np.float32)
        moving = dispatched[offered.cell] * self.choice_probabilities(values, offered.cell, len(idle))
        return distribution_gap(moving, offered.destination, staying, next_orders)


def every_state(states: States) -> Ints:
    """With `END` last, so that a table of their values can be indexed by next states."""
    return np.append(np.arange(states.idle.size), END)


def value_in_runs(tensors: StateTensors, state: Ints, value: Callable[[StateTensors, Ints], Tensor]) -> Tensor:
    """[states, ...] what `value` makes of these states, and 0 at `END`."""
    work = np.cumsum(tensors.states.orders.ravel()[state] + 1) // ORDERS_AT_ONCE
    runs = np.split(state, np.flatnonzero(np.diff(work)) + 1)
    last = tensors.states.idle.size - 1  # stands in for END
    values = torch.cat([value(tensors, np.where(run == END, last, run)) for run in runs])
    return values * tensors.put(state != END).view(-1, *[1] * (values.dim() - 1))
