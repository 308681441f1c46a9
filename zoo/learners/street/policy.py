"""A dispatcher that matches and moves by a network's value of a vehicle at each place and time."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City
from zoo.features.street import street_features
from zoo.learners.policy import LearnedPolicy
from zoo.nets.street import VehicleValue
from zoo.sim.fleet.pairs import Assignment, Moves
from zoo.sim.street.census import census
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.policy import StreetPolicy
from zoo.sim.street.rebalancing import NO_MOVES, Rebalancing
from zoo.sim.street.scales import usual_ride
from zoo.sim.street.scenario import StreetScenario
from zoo.sim.street.valued import USUAL_PICKUP_MIN, Charges, Values
from zoo.sim.street.zones import Zones, zones_of

WAIT_MIN = 1.0  # whatever the step, so that values do not depend on how often the policy is asked
NOT_OFFERED = -np.inf
NEAR_ZONES = 7  # a zone and its six neighbours, where the log knows them all
KNOWN_RIDES = 20  # that must have left a zone in the logs before a vehicle is sent there


@dataclass(frozen=True)
class Moving:
    """A parked vehicle takes its best move with a probability that rises with the move's advantage."""

    margin: float  # that the advantage must exceed, in minutes of the city's mean fare
    rate: float  # the most vehicles that leave in a minute, as a share: the next minute's values then count them
    rebalances: bool  # whether `Rebalancing` first sends vehicles on the long moves that it finds needed


class StreetState(NamedTuple):
    seen: StreetObservation
    counts: Ints  # [zones, COUNTS] its census
    live: Floats  # [zones, LIVE] the features of that


class MovesOnOffer(NamedTuple):
    target: Ints  # [nodes, options] node: the hubs of the zones in `move_options`
    minutes: Floats  # [nodes, options]
    q: Floats  # [nodes, options] or NOT_OFFERED


class ValueNetwork(nn.Module):
    move_to: Tensor  # [zones, options] zone

    def __init__(self, city: City, value: dict[str, Any]) -> None:
        super().__init__()
        self.value = VehicleValue(len(city.grid), **value)
        self.register_buffer("move_to", move_options(zones_of(city), np.zeros(len(zones_of(city)), np.int64)))


def move_options(zones: Zones, rides: Ints) -> Tensor:
    """[zones, options] the nearest zones that the log knows, and last the busiest. `rides` is [zones] logged there."""
    known = np.flatnonzero(rides >= min(KNOWN_RIDES, rides.max()))
    nearest = known[np.argsort(zones.drive_min[:, known], axis=1, kind="stable")]
    return torch.from_numpy(
        np.column_stack([nearest[:, np.arange(NEAR_ZONES) % len(known)], np.full(len(zones), rides.argmax())])
    )


class ValuePolicy(StreetPolicy, LearnedPolicy):
    """Q is an action's known profit plus the discounted value of where it leaves the vehicle. `il` and `kl` act by it.

    `gamma` is the discount for a minute. `value`, `charges` and `moving` hold the arguments of their classes.
    """

    kind = "street_values"
    network: ValueNetwork
    scenario: StreetScenario
    noise = 0.0  # in mean fares

    def __init__(
        self,
        city: City,
        scenario: StreetScenario,
        value: dict[str, Any],
        gamma: float,
        charges: dict[str, float],
        moving: dict[str, Any],
    ) -> None:
        self.city, self.scenario = city, scenario
        self.settings = {"value": value, "gamma": gamma, "charges": charges, "moving": moving}
        self.gamma, self.charges, self.moving = gamma, Charges(**charges), Moving(**moving)
        self.network = ValueNetwork(city, value)

    def score(self, observation: StreetObservation, rng: np.random.Generator) -> Floats:  # type: ignore[override]
        return self._weights(state := self.state_of(observation), self.values(state), rng)

    def act(self, observation: Any, rng: np.random.Generator) -> Assignment:
        values = self.values(state := self.state_of(observation))
        chosen = observation.pairs.assign(self._weights(state, values, rng))
        return replace(chosen, moves=self._moves(state, values, chosen, rng))

    def with_noise(self, noise: float) -> Self:
        """A policy with the same network, which explores."""
        explorer = copy(self)
        explorer.noise = noise
        return explorer

    def state_of(self, seen: StreetObservation) -> StreetState:
        counts, fleet = census(seen), np.array([np.count_nonzero(seen.vehicles.capacity)])
        (live,) = street_features(self.city).live(np.array([seen.minute]), fleet, counts[None])
        return StreetState(seen, counts, live)

    def inputs(self, state: StreetState, node: Ints, ahead_min: Floats) -> Floats:  # [rows, FEATURES]
        features = street_features(self.city)
        return features.inputs(state.live[features.zone_of[node]], state.seen.minute, node, ahead_min)

    @torch.inference_mode()
    def value_after(self, state: StreetState, node: Ints, ahead_min: Floats) -> Floats:
        """[rows] what a vehicle that comes free there and then will add, in money: the mean head (equation 12)."""
        device = self.network.move_to.device
        inputs = (torch.from_numpy(x).to(device) for x in (self.inputs(state, node, ahead_min), node.astype(np.int64)))
        return usual_ride(self.city).fare * self.network.value(*inputs).mean(dim=(1, 2)).cpu().numpy()

    def values(self, state: StreetState, more_nodes: Ints | None = None) -> Values:
        """Of the orders, and of waiting where the available vehicles, the orders and `more_nodes` are."""
        seen, orders, waiting = state.seen, state.seen.orders, np.zeros(len(self.city.grid))
        is_needed = np.zeros(len(waiting), np.bool_)
        is_needed[seen.plan.end_node[seen.plan.available]] = is_needed[orders.origin] = True
        is_needed[more_nodes if more_nodes is not None else []] = True
        nodes = is_needed.nonzero()[0]
        ahead_min = np.append(seen.order_direct_min + USUAL_PICKUP_MIN, np.full(len(nodes), WAIT_MIN))
        after = self.value_after(state, np.append(orders.destination, nodes), ahead_min)
        waiting[nodes] = self.gamma**WAIT_MIN * after[len(orders) :]
        return Values.discounted(seen, self.gamma, after[: len(orders)], waiting)

    def moves_on_offer(self, state: StreetState, nodes: Ints, rng: np.random.Generator) -> MovesOnOffer:
        """A move is a trip with no fare. Vehicles in one zone share the network's answers."""
        zones, roads = zones_of(self.city), state.seen.roads
        zone, row = np.unique(zones.of_node[nodes], return_inverse=True)
        to_zone = self.network.move_to.cpu().numpy()[zone]
        target, usual_min = zones.hub[to_zone], (roads.factor * zones.drive_min[zone[:, None], to_zone]).clip(WAIT_MIN)
        after = self.value_after(state, target.ravel(), usual_min.ravel()).reshape(target.shape)
        is_offered = self.similar_moves(state, zone, target, rng)
        target, start = target[row], nodes[:, None]
        minutes = (roads.factor * roads.drive_min[start, target]).clip(WAIT_MIN)
        q = self.gamma**minutes * after[row] - state.seen.terms.approach_km_cost * roads.km[start, target]
        return MovesOnOffer(target, minutes, np.where(is_offered[row] & (target != start), q, NOT_OFFERED))

    def filtered(self, state: StreetState, values: Values, rng: np.random.Generator) -> Values:
        return values._replace(worth=np.where(self.similar_orders(state, rng), values.worth, NOT_OFFERED))

    def similar_orders(self, state: StreetState, rng: np.random.Generator) -> Bools:
        """[orders] which may be taken. A method that keeps near its log leaves some out."""
        return np.ones(len(state.seen.orders), np.bool_)

    def similar_moves(self, state: StreetState, zone: Ints, target: Ints, rng: np.random.Generator) -> Bools:
        """[zones, options] likewise, for moves from these zones to the `target` nodes."""
        return np.ones(target.shape, np.bool_)

    def _weights(self, state: StreetState, values: Values, rng: np.random.Generator) -> Floats:
        values = self.filtered(state, values, rng)
        if self.noise:
            jolts = self.noise * usual_ride(self.city).fare * (rng.gumbel(size=len(values.worth)) - np.euler_gamma)
            values = values._replace(worth=values.worth + jolts)
        return self.charges.weights(state.seen, values)

    def _moves(self, state: StreetState, values: Values, chosen: Assignment, rng: np.random.Generator) -> Moves:
        seen = state.seen
        if not seen.is_due(WAIT_MIN) or not len(parked := seen.parked(chosen)):
            return NO_MOVES
        sent = Rebalancing().moves(seen, chosen) if self.moving.rebalances else NO_MOVES
        parked = np.setdiff1d(parked, sent.vehicle, assume_unique=True)
        if not len(parked):
            return sent
        nodes, row = np.unique(seen.plan.end_node[parked], return_inverse=True)
        offer = self.moves_on_offer(state, nodes, rng)
        advantage = (offer.q.max(axis=1) - values.waiting[nodes]) / usual_ride(self.city).fare_per_min
        stays = (1 - self.moving.rate * np.clip(advantage - self.moving.margin, 0, 1)) ** max(seen.step_min, WAIT_MIN)
        goes = rng.random(len(parked)) < 1 - stays[row]
        target = offer.target[np.arange(len(nodes)), offer.q.argmax(axis=1)]
        return Moves(np.append(sent.vehicle, parked[goes]), np.append(sent.node, target[row[goes]]))
