"""Q-learning on street tuples: next states are valued once an epoch, and the epoch's updates then fit them."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Floats, Ints
from zoo.datamodules.street import Arrivals
from zoo.errors import ZooError
from zoo.features.street import street_features
from zoo.learners.hailing.losses import distribution_gap
from zoo.learners.method import Method
from zoo.learners.policy import LearnedPolicy
from zoo.learners.polyak import polyak_update
from zoo.learners.schedules import with_cosine_decay
from zoo.learners.street.policy import StreetState, ValuePolicy, move_options
from zoo.learners.street.targets import BestActions, best_actions
from zoo.nets.devices import send
from zoo.nets.segments import log_softmax_in_groups
from zoo.sim.street.census import BALANCE, LATER, SOON
from zoo.sim.street.log import RIDE
from zoo.sim.street.scales import usual_ride
from zoo.sim.street.valued import USUAL_PICKUP_MIN, ride_profit, spread_profit
from zoo.sim.street.zones import zones_of

RANGE_MOMENTS = 1000  # whose tuples set the range of the network's inputs
KL_MOMENTS = 16  # of an epoch
KL_AHEAD = 12  # moments until the orders with which the KL term compares the vehicles: about one ride
SPARE_VEHICLES = 0.5  # keeps that term finite where a zone would have none


@dataclass(frozen=True, kw_only=True)
class StreetQConfig:
    """Values are in units of the city's mean fare.

    The policy:
        value: The network: `embedding` of a node, `hidden` widths, `twins` and `heads`.
        gamma: The discount for a minute.
        charges: `pickup`, `bonus` and `patience`, which shape a pair's weight when acting. See `Charges`.
        moving: `margin`, `rate` and `rebalances`. See `Moving`.

    The target:
        priced: Whether a vehicle pays an order's dual price, and so learns what it adds to the fleet.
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
    priced: bool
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
        return {"value": self.value, "gamma": self.gamma, "charges": self.charges, "moving": self.moving}


class ValuedTuples(NamedTuple):
    """A tuple's profit and discount are known, and the same in Q and in its target, so only the values are kept."""

    inputs: Tensor  # [tuples, FEATURES] the state, and where and when the action leaves the vehicle
    next_node: Tensor  # [tuples]
    next_values: Tensor  # [tuples, twins, heads] the target network's value of the next state


class Offer(NamedTuple):
    """One moment's orders, for the KL term."""

    inputs: Tensor  # [orders, FEATURES]
    profit: Tensor  # [orders]
    discount: Tensor  # [orders]
    dispatched: Tensor  # [zones] vehicles
    staying: Tensor  # [zones] vehicles that will be there anyway
    later_orders: Tensor  # [zones]
    next_node: Tensor  # [orders]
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
        self.config, self.target = config, deepcopy(self.network.value).requires_grad_(False)

    def setup(self, stage: str) -> None:
        sample = self.source.arrivals(RANGE_MOMENTS, np.random.default_rng(0))
        self.network.value.range.fit(torch.from_numpy(np.concatenate([self._inputs(own) for own in sample])))
        self.target.load_state_dict(self.network.value.state_dict())
        origins = [log.tuples.node[log.tuples.kind == RIDE] for log in self.source.logs]
        zones = zones_of(self.policy.city)
        self.network.move_to.copy_(move_options(zones, zones.count(np.concatenate(origins))))

    def start_from(self, policy: LearnedPolicy) -> None:
        super().start_from(policy)
        self.target.load_state_dict(self.network.value.state_dict())

    def configure_optimizers(self) -> Any:
        optimizer = self.adam(self.network.parameters(), self.config.learning_rate)
        return with_cosine_decay(optimizer, self.trainer.max_epochs)

    @torch.no_grad()
    def value_next_states(self, arrivals: list[Arrivals], rng: np.random.Generator) -> int:
        """Set this epoch's tuples, and return their number."""
        polyak_update(self.network.value.parameters(), self.target.parameters(), self.config.tau)
        bests, best_inputs = [], []
        for own in arrivals:
            state = self._state_at(own, own.next_moment)
            nodes, row = np.unique(own.tuples.next_node.astype(np.int64), return_inverse=True)
            may_move = own.next_moment % self.config.move_every == 0
            best = best_actions(self.policy, state, nodes, may_move, self.config.priced, rng)
            best_inputs.append(self.policy.inputs(state, best.next_node, best.ahead_min)[row])
            bests.append(BestActions._make(column[row] for column in best))
        best = BestActions._make(map(np.concatenate, zip(*bests, strict=True)))
        (inputs,) = send(self.device, np.concatenate([self._inputs(own) for own in arrivals]), dtype=np.float32)
        (next_node,) = send(self.device, np.concatenate([own.tuples.next_node for own in arrivals]))
        self.tuples = ValuedTuples(inputs, next_node, self._target_values(best, np.concatenate(best_inputs)))
        self.offers = [self._offer(own) for own in arrivals[: KL_MOMENTS if self.config.eta else 0]]
        return len(inputs)

    def values_and_targets(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """[tuples, twins, heads] each."""
        inputs, next_node, next_values = (column.index_select(0, rows) for column in self.tuples)
        return self.network.value(inputs, next_node), next_values

    def kl_term(self, index: int) -> Tensor:
        """Equation 3, at one of the epoch's moments."""
        if not self.offers:
            return torch.zeros((), device=self.device)
        offer = self.offers[index % len(self.offers)]
        q = offer.profit + offer.discount * self.network.value(offer.inputs, offer.next_node).mean(dim=(1, 2))
        chance = log_softmax_in_groups(q / self.config.temperature, offer.origin, len(offer.staying)).exp()
        moving = offer.dispatched[offer.origin] * chance
        return distribution_gap(moving, offer.destination, offer.staying, offer.later_orders)

    def _target_values(self, best: BestActions, best_inputs: Floats) -> Tensor:
        """[tuples, twins, heads]. `best.q` rests on the online mean head; each target head takes its place in turn."""
        in_fares = best.q / usual_ride(self.policy.city).fare
        inputs, q, discount = send(self.device, best_inputs, in_fares, best.discount, dtype=np.float32)
        (node,) = send(self.device, best.next_node)
        online = self.network.value(inputs, node).mean(dim=(1, 2), keepdim=True)
        return q[:, None, None] + discount[:, None, None] * (self.target(inputs, node) - online)

    def _live(self, own: Arrivals, moments: Ints) -> Floats:
        log = own.moments
        return street_features(self.policy.city).live(log.minute[moments], log.fleet[moments], log.counts[moments])

    def _state_at(self, own: Arrivals, moment: int) -> StreetState:
        seen = own.moments.offer(self.policy.city, self.source.scenario, moment)
        return StreetState(seen, own.moments.counts[moment], self._live(own, np.array([moment]))[0])

    def _inputs(self, own: Arrivals) -> Floats:  # [tuples, FEATURES]
        features, tuples, node = street_features(self.policy.city), own.tuples, own.tuples.next_node.astype(np.int64)
        moments, row = np.unique(tuples.moment, return_inverse=True)
        live = self._live(own, moments)[row, features.zone_of[node]]
        return features.inputs(live, own.moments.minute[tuples.moment], node, tuples.minutes)

    def _offer(self, own: Arrivals) -> Offer:
        city, gamma, now = self.policy.city, self.config.gamma, max(own.next_moment - KL_AHEAD, 0)
        state, zones = self._state_at(own, now), zones_of(city)
        counts, orders, ride_min = state.counts, state.seen.orders, state.seen.order_direct_min
        floats = send(
            self.device,
            self.policy.inputs(state, orders.destination, ride_min + USUAL_PICKUP_MIN),
            spread_profit(ride_profit(state.seen), ride_min, gamma) / usual_ride(city).fare,
            gamma**ride_min,
            np.minimum(zones.count(state.seen.vehicles.node), zones.count(orders.origin)),
            counts[:, BALANCE].clip(0) + counts[:, SOON] + counts[:, LATER] + SPARE_VEHICLES,
            zones.count(self._state_at(own, own.next_moment).seen.orders.origin),
            dtype=np.float32,
        )
        ends = zones.of_node[orders.origin], zones.of_node[orders.destination]
        return Offer._make([*floats, *send(self.device, orders.destination, *ends)])
