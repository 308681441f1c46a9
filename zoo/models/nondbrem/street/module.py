"""Algorithm 2 on street tuples. With twins, one head and the squared error it is NondBCQ (Algorithm 1)."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Ints
from zoo.city import City
from zoo.datamodules.street import Sample
from zoo.errors import ZooError
from zoo.learners.street.learning import StreetQ, StreetQConfig
from zoo.models.nondbrem.losses import mix_heads, mix_twins, td_loss, vae_loss
from zoo.models.nondbrem.street.policy import StreetNondBREMPolicy
from zoo.nets.devices import send
from zoo.sim.street.log import MOVE, WAIT
from zoo.sim.street.scenario import StreetScenario

VAE_BATCH = 256
VAE_TRIPS = 2000  # from each log in an epoch


@dataclass(frozen=True, kw_only=True)
class StreetNondBREMConfig(StreetQConfig):
    """`StreetQConfig` explains the other settings.

    vae: The `hidden` width of the VAE's encoder and decoder, and the width of its `latent` code.
    beta_floor: The least share of a zone's orders that the filter keeps. At 1 it drops none.
    move_beta: The share of a zone's moves to its neighbours that the filter keeps.
    filter_samples: The most actions generated for one state.
    twin_lambda: The weight of the lower twin in the target; the higher has the rest.
    huber: The error beyond which the TD loss is linear. None gives the squared error.
    """

    vae: dict[str, int]
    beta_floor: float
    move_beta: float
    filter_samples: int
    twin_lambda: float
    huber: float | None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 < self.beta_floor <= 1 and 0 < self.move_beta <= 1 and self.filter_samples >= 1):
            raise ZooError("model.beta_floor and move_beta must lie in (0, 1], and filter_samples be at least 1.")


class StreetNondBREM(StreetQ):
    policy: StreetNondBREMPolicy
    config: StreetNondBREMConfig
    policy_class = StreetNondBREMPolicy

    def __init__(self, city: City, scenario: StreetScenario, **settings: Unpack[StreetNondBREMConfig]) -> None:  # type: ignore[misc]
        config = StreetNondBREMConfig(**settings)
        the_filter = config.vae, config.beta_floor, config.move_beta, config.filter_samples
        super().__init__(self.policy_class(city, scenario, *the_filter, **config.policy), config, ["vae_loss"])

    def training_step(self, batch: Ints, index: int) -> Tensor:
        config, vae = self.config, self.policy.vae
        rows, trips = send(self.device, batch, self.source.rng.choice(self._trip_rows, VAE_BATCH))

        # Lines 3 and 4: the VAE learns the logged actions.
        conditions, vectors = (column.index_select(0, trips) for column in self._trips)
        noise = torch.randn(len(trips), vae.latent, device=self.device)
        generator_loss = vae_loss(vectors, *vae(vae.prepared(conditions), vectors, noise)).mean()

        # Equations 9 to 11, at a random point of the simplex.
        uniform = torch.rand(config.value["heads"], device=self.device) + 1e-6
        values, next_values = (mix_heads(x, uniform / uniform.sum()) for x in self.values_and_targets(rows))
        loss, kl = td_loss(values, mix_twins(next_values, config.twin_lambda), config.huber), self.kl_term(index)

        self.record(td_loss=loss, vae_loss=generator_loss, kl=kl, value=values.mean())
        return generator_loss + loss + config.eta * kl

    def value_next_states(self, samples: list[Sample], rng: np.random.Generator) -> None:
        """Also sets the trips that the VAE learns from: as many moves as rides, where the logs have both."""
        super().value_next_states(samples, rng)
        conditions, vectors, kinds = [], [], []
        for world, tuples in samples:
            trips = tuples.select(rng.permutation(np.flatnonzero(tuples.kind != WAIT))[:VAE_TRIPS])
            trips = trips if len(trips.kind) else tuples
            start, end, moment = (x.astype(np.int64) for x in (trips.node, trips.next_node, trips.moment))
            conditions.append(self.policy.vae.conditions(world.states, moment, start, trips.kind == MOVE))
            vectors.append(self.policy.vae.vectors(world.states, moment, start, end, trips.price))
            kinds.append(trips.kind)
        self._trips = send(self.device, np.concatenate(conditions), np.concatenate(vectors), dtype=np.float32)
        kind = np.concatenate(kinds)
        groups = [np.flatnonzero(kind == each) for each in np.unique(kind)]
        self._trip_rows = np.concatenate([rng.choice(rows, max(map(len, groups))) for rows in groups])
