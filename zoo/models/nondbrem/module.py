"""NondBREM's learning rule (Algorithm 2). With twins, one head and the squared error it is NondBCQ (Algorithm 1)."""

from functools import partial
from typing import Unpack

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Ints
from zoo.city import City
from zoo.datamodules.tuples import TupleBatch
from zoo.features.hailing import order_sets
from zoo.learners.hailing.learning import HailingQ, every_state, value_in_runs
from zoo.models.nondbrem.config import NondBREMConfig
from zoo.models.nondbrem.losses import mix_heads, mix_twins, td_loss, vae_loss
from zoo.models.nondbrem.policy import NondBREMNetwork, NondBREMPolicy
from zoo.nets.hailing.batch import Actions, StateTensors
from zoo.sim.hailing.log import WAIT, States
from zoo.sim.hailing.policy import DECLINE, top_n
from zoo.sim.hailing.scenario import HailingScenario


class NondBREM(HailingQ):
    """`NondBREMConfig` explains the settings."""

    policy: NondBREMPolicy
    network: NondBREMNetwork

    def __init__(self, city: City, scenario: HailingScenario, **settings: Unpack[NondBREMConfig]) -> None:  # type: ignore[misc]
        config = NondBREMConfig(**settings)
        q = {
            "embedding": config.embedding,
            "hidden": config.hidden,
            "twins": config.twins,
            "heads": config.heads,
            "sees_destination": config.sees_destination,
            "known_reward_gamma": config.gamma if config.known_reward else None,
        }
        vae = {"features": config.filter_features, "hidden": config.vae_hidden, "latent": config.vae_latent}
        policy = NondBREMPolicy(city, scenario, q, vae, config.beta_floor, config.filter_samples)
        logged = ["td_loss", "vae_loss", "kl", "q_mean"]
        super().__init__(policy, logged, config.unit_reward, config.eta, config.temperature, config.learning_rate)
        self.config = config

    def training_step(self, batch: TupleBatch, batch_idx: int) -> Tensor:
        uniform = torch.rand(self.config.heads, device=self.device) + 1e-6
        losses = self.losses(batch, uniform / uniform.sum(), self.source.rng)
        self.record(**losses)
        return losses["vae_loss"] + losses["td_loss"] + self.eta * losses["kl"]

    def losses(self, batch: TupleBatch, alpha: Tensor, rng: np.random.Generator) -> dict[str, Tensor]:
        """The terms of equation 9 at the point `alpha` [heads] of the simplex, and the VAE's loss."""
        logged, mixed, target, kl = self._terms(batch, alpha, rng)
        return {
            "td_loss": td_loss(mixed, target, self.config.huber),
            "vae_loss": self._vae_loss(logged.select(self.tensors.put(np.flatnonzero(batch.order != WAIT)))),
            "kl": kl,
            "q_mean": mixed.detach().mean(),
        }

    def td_errors(self, batch: TupleBatch) -> Tensor:
        _, mixed, target, _ = self._terms(batch, self._mean_head, np.random.default_rng(0))
        return mixed.mean(dim=1) - target

    def _terms(
        self, batch: TupleBatch, alpha: Tensor, rng: np.random.Generator
    ) -> tuple[Actions, Tensor, Tensor, Tensor]:
        """The batch's actions, their [tuples, twins] Q and [tuples] targets (equation 10), and the KL term."""
        next_values = self._next_values(batch, alpha, rng)
        logged, values, kl = self.values_and_kl(batch)
        discount = self.config.gamma**logged.periods if self.config.discount_by_duration else self.config.gamma
        target = logged.reward + discount * mix_twins(mix_heads(next_values, alpha), self.config.twin_lambda)
        return logged, mix_heads(values, alpha), target, kl

    def _vae_loss(self, served: Actions) -> Tensor:
        vae = self.network.vae
        vectors, noise = vae.vectors(served), torch.randn(len(served.cell), vae.latent, device=self.device)
        return vae_loss(vectors, *vae(vae.condition(served), vectors, noise)).sum() / max(len(vectors), 1)

    def on_train_epoch_start(self) -> None:
        self._value_if_new(self.source.log.states, self.source.rng)  # it waits for the device, which no update should

    def _value_if_new(self, states: States, rng: np.random.Generator) -> None:
        if self.take_up(states) and self.config.target_update == "epoch":
            # The epoch's alphas are not drawn yet, so orders are ranked as the policy ranks them: by the mean head.
            self._epoch_values = self._update_target(every_state(states), self._mean_head, rng)

    @property
    def _mean_head(self) -> Tensor:  # [heads]
        return torch.ones(self.config.heads, device=self.device) / self.config.heads

    def _next_values(self, batch: TupleBatch, alpha: Tensor, rng: np.random.Generator) -> Tensor:
        """[tuples, twins, heads] the value of each next state. A state is valued once per target update."""
        self._value_if_new(batch.states, rng)
        if self.config.target_update == "epoch":
            return self._epoch_values[self.tensors.put(batch.next_state)]
        valued, position = np.unique(batch.next_state, return_inverse=True)
        return self._update_target(valued, alpha, rng)[self.tensors.put(position)]

    @torch.no_grad()
    def _update_target(self, state: Ints, alpha: Tensor, rng: np.random.Generator) -> Tensor:
        """Algorithm 2, line 12, and then [states, twins, heads] the values of these states."""
        self.update_target(self.config.tau)
        return value_in_runs(self.tensors, state, partial(self._state_values, alpha=alpha, rng=rng))

    def _state_values(self, tensors: StateTensors, state: Ints, alpha: Tensor, rng: np.random.Generator) -> Tensor:
        """The mean over a state's vehicles: its best similar orders for as many as can take one, waiting for the rest.

        The paper's max is the case of a single vehicle.
        """
        orders, idle = tensors.states.orders.ravel()[state], tensors.states.idle.ravel()[state].clip(1)
        vehicles = idle if self.config.target == "shared" else np.ones_like(idle)
        offered = tensors.actions(*order_sets(tensors.states, state))
        values = self.target_q(offered)
        ranking = mix_twins(mix_heads(values, alpha), self.config.twin_lambda).cpu().numpy()
        owner = np.repeat(np.arange(len(state)), orders)
        taken = top_n(np.where(self.policy.similar(offered, orders, idle, rng), ranking, DECLINE), owner, vehicles)
        waiting = self.target_q(tensors.actions(state, np.full(len(state), WAIT)))
        total = waiting * tensors.put((vehicles - orders).clip(0))[:, None, None]
        total.index_add_(0, tensors.put(owner[taken]), values[tensors.put(taken)])
        return total / tensors.put(vehicles)[:, None, None]
