"""Q-learning on street tuples: next states are valued once an epoch, and the epoch's updates then fit them."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Floats
from zoo.datamodules.street import Sample
from zoo.errors import ZooError
from zoo.learners.hailing.losses import distribution_gap
from zoo.learners.method import Method
from zoo.learners.policy import LearnedPolicy
from zoo.learners.polyak import polyak_update
from zoo.learners.schedules import with_cosine_decay
from zoo.learners.street.policy import ValuePolicy
from zoo.learners.street.targets import best_actions
from zoo.nets.devices import send
from zoo.nets.segments import log_softmax_in_groups
from zoo.sim.street.census import BALANCE, LATER, SOON
from zoo.sim.street.scales import usual_ride
from zoo.sim.street.valued import USUAL_PICKUP_MIN, ride_profit, spread_profit
from zoo.sim.street.zones import zones_of

FINE_TUNING_RATE = 0.1  # of the learning rate: at the whole, one city's logs would undo what many taught
KL_MOMENTS = 16  # of an epoch
KL_AHEAD = 12  # moments until the orders with which the KL term compares the vehicles: about one ride
SPARE_VEHICLES = 0.5  # keeps that term finite where a zone would have none


@dataclass(frozen=True, kw_only=True)
class StreetQConfig:
    """Values are in units of the city's mean fare.

    The policy:
        value: The network: `hidden` widths, `twins` and `heads`.
        gamma: The discount for a minute where the usual ride takes 10. Elsewhere it looks as many rides ahead.
        charges: `pickup`, `bonus` and `patience`, which shape a pair's weight when acting. See `Charges`.
        moving: `margin`, `rate` and `rebalances`. See `MoveSettings`.
        has_own_city: If false, the saved model plays in whichever city it is given, or is fitted to the data.

    The target:
        priced: Whether a vehicle pays an order's dual price, and so learns what it adds to the fleet.
        served_anyway: The share of a waiting order's surplus that a later vehicle would have earned in any case.
        move_every: Moves are on offer at one moment in so many. At every one, the max would feed on its own noise.
        tau: The share of the way that the target network moves toward the online one in an epoch.

    The loss:
        eta: The weight of the KL term, which draws vehicles toward later orders. 0 switches it off.
        temperature: Of the softmax over a zone's orders in that term.
        learning_rate: Adam's first, which falls to 0 along a cosine.
    """

    value: dict[str, Any]
    gamma: float
    charges: dict[str, float]
    moving: dict[str, Any]
    has_own_city: bool
    priced: bool
    served_anyway: float
    move_every: int
    tau: float
    eta: float
    temperature: float
    learning_rate: float

    def __post_init__(self) -> None:
        if not (0 < self.gamma < 1 and 0 < self.tau <= 1 and self.temperature > 0 and self.move_every >= 1):
            raise ZooError("Need 0 < model.gamma < 1, 0 < model.tau <= 1, temperature > 0 and move_every >= 1.")

    @property
    def policy(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("value", "gamma", "charges", "moving", "has_own_city")}


class ValuedTuples(NamedTuple):
    """A tuple's profit and discount are known, and the same in Q and in its target, so only the values are kept."""

    inputs: Tensor  # [tuples, columns] the state, and where and when the action leaves the vehicle
    next_values: Tensor  # [tuples, twins, heads] the target network's value of the next state


class Offer(NamedTuple):
    """One moment's orders, for the KL term."""

    inputs: Tensor  # [orders, columns]
    profit: Tensor  # [orders]
    discount: Tensor  # [orders]
    dispatched: Tensor  # [zones] vehicles
    staying: Tensor  # [zones] vehicles that will be there anyway
    later_orders: Tensor  # [zones]
    origin: Tensor  # [orders] zone
    destination: Tensor  # [orders] zone


class StreetQ(Method):
    """The online network chooses each next action, and the target network values it. With `tau` 1 they are alike."""

    policy: ValuePolicy
    network: Any
    # Its tensors are too small for more threads to help, and on a busy machine those wait for each other.
    trains_on_one_thread = True

    def __init__(self, policy: ValuePolicy, config: StreetQConfig, logged: list[str]) -> None:
        super().__init__(policy, ["td_loss", "kl", "value", *logged], max_gradient_norm=10.0)
        self.config = config
        self.learning_rate = config.learning_rate
        self.target = deepcopy(self.network.value).requires_grad_(False)

    def setup(self, stage: str) -> None:
        samples = self.source.samples(np.random.default_rng(0))
        self.network.value.fit_range(torch.from_numpy(np.concatenate([self.inputs_of(each) for each in samples])))
        self.target.load_state_dict(self.network.value.state_dict())
        self.policy.adapt_to([world.log for world in self.source.worlds])

    def start_from(self, policy: LearnedPolicy) -> None:
        super().start_from(policy)
        self.learning_rate *= FINE_TUNING_RATE
        self.target.load_state_dict(self.network.value.state_dict())

    def configure_optimizers(self) -> Any:
        optimizer = self.adam(self.network.parameters(), self.learning_rate)
        return with_cosine_decay(optimizer, self.trainer.max_epochs)

    @torch.no_grad()
    def value_next_states(self, samples: list[Sample], rng: np.random.Generator) -> None:
        """Set this epoch's tuples: those of the samples, end to end."""
        polyak_update(self.network.value.parameters(), self.target.parameters(), self.config.tau)
        (inputs,) = send(self.device, np.concatenate([self.inputs_of(each) for each in samples]), dtype=np.float32)
        self.tuples = ValuedTuples(inputs, torch.cat([self._next_values(each, rng) for each in samples]))
        drawn = rng.integers(len(samples), size=KL_MOMENTS if self.config.eta else 0)
        self.offers = [self._offer(samples[at], int(rng.choice(samples[at].tuples.next_moment))) for at in drawn]

    def values_and_targets(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """[tuples, twins, heads] each."""
        inputs, next_values = (column.index_select(0, rows) for column in self.tuples)
        return self.network.value(inputs), next_values

    def kl_term(self, index: int) -> Tensor:
        """Equation 3, at one of the epoch's moments."""
        if not self.offers:
            return torch.zeros((), device=self.device)
        offer = self.offers[index % len(self.offers)]
        q = offer.profit + offer.discount * self.network.value(offer.inputs).mean(dim=(1, 2))
        chance = log_softmax_in_groups(q / self.config.temperature, offer.origin, len(offer.staying)).exp()
        moving = offer.dispatched[offer.origin] * chance
        return distribution_gap(moving, offer.destination, offer.staying, offer.later_orders)

    def inputs_of(self, sample: Sample) -> Floats:  # [tuples, columns]
        tuples = sample.tuples
        moment, node = tuples.moment.astype(np.int64), tuples.next_node.astype(np.int64)
        return self.policy.inputs(sample.world.states, moment, node, tuples.minutes)

    def _next_values(self, sample: Sample, rng: np.random.Generator) -> Tensor:
        """[tuples, twins, heads]. The best action rests on the online mean head; each target head takes its place."""
        world, tuples, config = sample.world, sample.tuples, self.config
        node_count = len(world.city.grid)
        ends, row = np.unique(tuples.next_moment.astype(np.int64) * node_count + tuples.next_node, return_inverse=True)
        moment, node = np.divmod(ends, node_count)
        with_orders = np.unique(moment[world.log.moments.orders[moment] > 0])
        observations = {now: world.observation(now) for now in with_orders.tolist()}
        may_move = moment % config.move_every == 0
        choice = world.states, observations, moment, node, may_move
        best = best_actions(self.policy, *choice, config.priced, config.served_anyway, rng)
        best_inputs = self.policy.inputs(world.states, moment, best.next_node, best.ahead_min)
        in_fares = best.q / usual_ride(world.city).fare
        inputs, q, discount = send(self.device, best_inputs, in_fares, best.discount, dtype=np.float32)
        online = self.network.value(inputs).mean(dim=(1, 2), keepdim=True)
        next_values = q[:, None, None] + discount[:, None, None] * (self.target(inputs) - online)
        return next_values.index_select(0, *send(self.device, row))

    def _offer(self, sample: Sample, later: int) -> Offer:
        world, now = sample.world, max(later - KL_AHEAD, 0)
        observation, zones, gamma = world.observation(now), zones_of(world.city), self.policy.gamma_in(world.city)
        counts, orders, ride_min = world.states.counts[now], observation.orders, observation.order_direct_min
        floats = send(
            self.device,
            self.policy.inputs(
                world.states, np.full(len(orders), now), orders.destination, ride_min + USUAL_PICKUP_MIN
            ),
            spread_profit(ride_profit(observation), ride_min, gamma) / usual_ride(world.city).fare,
            gamma**ride_min,
            np.minimum(zones.count(observation.vehicles.node), zones.count(orders.origin)),
            counts[:, BALANCE].clip(0) + counts[:, SOON] + counts[:, LATER] + SPARE_VEHICLES,
            zones.count(world.observation(later).orders.origin),
            dtype=np.float32,
        )
        ends = zones.of_node[orders.origin], zones.of_node[orders.destination]
        return Offer._make([*floats, *send(self.device, *ends)])
