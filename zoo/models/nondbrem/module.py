"""NondBREM's learning rule (Algorithm 2). With twins, one head and the squared error it is NondBCQ (Algorithm 1)."""

import math
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from zoo.arrays import Ints
from zoo.city import City
from zoo.datamodules.logged import LoggedBatch
from zoo.errors import ZooError
from zoo.models.base import Method
from zoo.models.nondbrem.losses import boltzmann, distribution_gap, mix_heads, mix_twins, td_loss, vae_loss
from zoo.models.nondbrem.policy import NondBREMNetwork, NondBREMPolicy, order_sets
from zoo.models.policy import LearnedPolicy
from zoo.nets.hailing_features import Actions, StateTensors
from zoo.sim.hailing.log import END, WAIT, States
from zoo.sim.hailing.policy import DECLINE, top_n
from zoo.sim.hailing.scenario import HailingScenario

# Next states are valued in runs of about this many orders, which stay in the processor's cache.
ORDERS_AT_ONCE = 16_384
# Keeps the KL term finite where a cell would have no vehicle.
SPARE_VEHICLES = 0.5


class NondBREM(Method):
    """The settings are explained in `configs/model/nondbrem_paper.yaml` and `nondbrem.yaml`."""

    policy: NondBREMPolicy
    network: NondBREMNetwork

    def __init__(
        self,
        city: City,
        scenario: HailingScenario,
        *,
        embedding: int,
        hidden: list[int],
        twins: int,
        heads: int,
        sees_destination: bool,
        known_reward: bool,
        unit_reward: bool,
        vae_hidden: int,
        vae_latent: int,
        filter_features: list[str],
        filter_samples: int | None,
        beta_floor: float,
        gamma: float,
        discount_by_duration: bool,
        target: str,
        target_update: str,
        tau: float,
        twin_lambda: float,
        huber: float | None,
        eta: float,
        temperature: float,
        learning_rate: float,
    ) -> None:
        if target not in ("shared", "max") or target_update not in ("epoch", "batch"):
            raise ZooError("model.target is shared or max, and model.target_update is epoch or batch.")
        q = {"embedding": embedding, "hidden": hidden, "twins": twins, "heads": heads}
        q |= {"sees_destination": sees_destination, "known_reward_gamma": gamma if known_reward else None}
        vae = {"features": filter_features, "hidden": vae_hidden, "latent": vae_latent}
        policy = NondBREMPolicy(city, scenario, q, vae, beta_floor, filter_samples)
        super().__init__(policy, ["td_loss", "vae_loss", "kl", "q_mean"], max_gradient_norm=10.0)
        self.target_q = deepcopy(self.network.q).requires_grad_(False)
        self.reward_per_price = None if unit_reward else scenario.reward_scale
        self.heads, self.gamma, self.discount_by_duration = heads, gamma, discount_by_duration
        self.target, self.target_update, self.tau, self.twin_lambda = target, target_update, tau, twin_lambda
        self.huber, self.eta, self.temperature, self.learning_rate = huber, eta, temperature, learning_rate
        self._tensors: StateTensors | None = None

    def setup(self, stage: str) -> None:
        if not self.network.scaler.is_fitted:
            fullest = max(self.source.logs, key=lambda log: len(log.states.price))
            self.network.scaler.fit(fullest.states, self.reward_per_price)

    def start_from(self, policy: LearnedPolicy) -> None:
        super().start_from(policy)
        self.target_q.load_state_dict(self.network.q.state_dict())

    def configure_optimizers(self) -> Any:
        optimizer = self.adam(self.network.parameters(), self.learning_rate)
        # A function is not saved with the schedule's state, so a run that resumes with more epochs stretches it.
        epochs = self.trainer.max_epochs or 1
        return [optimizer], [LambdaLR(optimizer, lambda epoch: (1 + math.cos(math.pi * epoch / epochs)) / 2)]

    def training_step(self, batch: LoggedBatch, batch_idx: int) -> Tensor:
        uniform = torch.rand(self.heads, device=self.device) + 1e-6
        losses = self.losses(batch, uniform / uniform.sum(), self.source.rng)
        self.record(**losses)
        return losses["vae_loss"] + losses["td_loss"] + self.eta * losses["kl"]

    def losses(self, batch: LoggedBatch, alpha: Tensor, rng: np.random.Generator) -> dict[str, Tensor]:
        """The terms of equation 9 at the point `alpha` [heads] of the simplex, and the VAE's loss."""
        next_values = self._next_values(batch, alpha, rng)
        assert self._tensors is not None
        # One pass serves the tuples and the whole period that the KL term needs.
        tuples, cells = len(batch.state), self._tensors.cells
        period = order_sets(batch.states, batch.moment * cells + np.arange(cells if self.eta else 0))
        both = self._tensors.actions(np.append(batch.state, period[0]), np.append(batch.order, period[1]))
        logged, offered = both.select(slice(tuples)), both.select(slice(tuples, None))
        values = self.network.q(both)

        discount = self.gamma**logged.periods if self.discount_by_duration else self.gamma
        target = logged.reward + discount * mix_twins(mix_heads(next_values, alpha), self.twin_lambda)
        mixed = mix_heads(values[:tuples], alpha)
        return {
            "td_loss": td_loss(mixed, target, self.huber),
            "vae_loss": self._vae_loss(logged.select(self._tensors.put(np.flatnonzero(batch.order != WAIT)))),
            "kl": self._kl(batch.states, batch.moment, offered, values[tuples:].mean(dim=(1, 2))),
            "q_mean": mixed.detach().mean(),
        }

    def _vae_loss(self, served: Actions) -> Tensor:
        vae = self.network.vae
        vectors, noise = vae.vectors(served), torch.randn(len(served.cell), vae.latent, device=self.device)
        return vae_loss(vectors, *vae(vae.condition(served), vectors, noise)).sum() / max(len(vectors), 1)

    def _kl(self, states: States, moment: int, offered: Actions, values: Tensor) -> Tensor:
        idle, leaving = states.idle[moment], np.minimum(states.idle[moment], states.orders[moment])
        present = idle - leaving + states.arriving[moment, 0] + SPARE_VEHICLES
        counts = np.stack([leaving, present, states.orders[moment + 1]], dtype=np.float32)
        dispatched, staying, next_orders = torch.from_numpy(counts).to(self.device, non_blocking=True)
        moving = dispatched[offered.cell] * boltzmann(values, offered.cell, len(idle), self.temperature)
        return distribution_gap(moving, offered.destination, staying, next_orders)

    @torch.no_grad()
    def _next_values(self, batch: LoggedBatch, alpha: Tensor, rng: np.random.Generator) -> Tensor:
        """[tuples, twins, heads] the value of each next state. A state is valued once per target update."""
        is_new_epoch = self._tensors is None or self._tensors.states is not batch.states
        if self._tensors is None or is_new_epoch:
            self._tensors = StateTensors(batch.states, self.network.scaler)
        if self.target_update == "batch":
            valued, position = np.unique(batch.next_state, return_inverse=True)
            return self._update_target(self._tensors, valued, alpha, rng)[self._tensors.put(position)]
        if is_new_epoch:
            # The epoch's alphas are not drawn yet, so orders are ranked as the policy ranks them: by the mean head.
            every_state, mean_head = (
                np.append(np.arange(batch.states.idle.size), END),
                torch.ones_like(alpha) / len(alpha),
            )
            self._epoch_values = self._update_target(self._tensors, every_state, mean_head, rng)
        return self._epoch_values[self._tensors.put(batch.next_state)]

    def _update_target(self, tensors: StateTensors, state: Ints, alpha: Tensor, rng: np.random.Generator) -> Tensor:
        """Algorithm 2, line 12, and then [states, twins, heads] the values of these states, 0 at `END`."""
        for follower, leader in zip(self.target_q.parameters(), self.network.q.parameters(), strict=True):
            follower.lerp_(leader, self.tau)
        work = np.cumsum(tensors.states.orders.ravel()[state] + 1) // ORDERS_AT_ONCE
        runs = np.split(state, np.flatnonzero(np.diff(work)) + 1)
        last = tensors.states.idle.size - 1  # stands in for END
        values = torch.cat([self._state_values(tensors, np.where(run == END, last, run), alpha, rng) for run in runs])
        return values * tensors.put(state != END)[:, None, None]

    def _state_values(self, tensors: StateTensors, state: Ints, alpha: Tensor, rng: np.random.Generator) -> Tensor:
        """The mean over a state's vehicles: its best similar orders for as many as can take one, waiting for the rest.

        The paper's max is the case of a single vehicle.
        """
        orders, idle = tensors.states.orders.ravel()[state], tensors.states.idle.ravel()[state].clip(1)
        vehicles = idle if self.target == "shared" else np.ones_like(idle)
        offered = tensors.actions(*order_sets(tensors.states, state))
        values = self.target_q(offered)
        ranking = mix_twins(mix_heads(values, alpha), self.twin_lambda).cpu().numpy()
        owner = np.repeat(np.arange(len(state)), orders)
        taken = top_n(np.where(self.policy.similar(offered, orders, idle, rng), ranking, DECLINE), owner, vehicles)
        waiting = self.target_q(tensors.actions(state, np.full(len(state), WAIT)))
        total = waiting * tensors.put((vehicles - orders).clip(0))[:, None, None]
        total.index_add_(0, tensors.put(owner[taken]), values[tensors.put(taken)])
        return total / tensors.put(vehicles)[:, None, None]
