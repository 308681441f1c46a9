"""A dispatcher that matches and moves by a network's value of a vehicle at each place and time."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City
from zoo.errors import ZooError
from zoo.features.street import COLUMNS, StreetStates, street_inputs
from zoo.learners.policy import LearnedPolicy
from zoo.learners.street.moves import MoveSettings, MovesOnOffer, move_options
from zoo.nets.street import VehicleValue
from zoo.sim.fleet.pairs import Assignment, Moves
from zoo.sim.street.log import StreetLog
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.policy import StreetPolicy
from zoo.sim.street.rebalancing import FAR_SIGHTED, NO_MOVES
from zoo.sim.street.scales import usual_ride
from zoo.sim.street.scenario import StreetScenario
from zoo.sim.street.valued import USUAL_PICKUP_MIN, Charges, Values, unchanged_chance
from zoo.sim.street.zones import zones_of

WAIT_MIN = 1.0  # whatever the step, so that values do not depend on how often the policy is asked
NOT_OFFERED = -np.inf
STANDARD_RIDE_MIN = 10.0
FEWEST_JUDGED = 20  # inputs, for a decision to count as unfamiliar; with fewer there is little to get wrong
PRESENT = np.zeros(1, np.int64)  # the one moment of an observation's states


class ValuePolicy(StreetPolicy, LearnedPolicy):
    """Q is an action's known profit plus the discounted value of where it leaves the vehicle. `il` and `kl` act by it.

    It plays in whichever city it observes. `StreetQConfig` explains the settings.
    """

    kind = "vehicle_values"
    knows_one_city = False
    columns: tuple[str, ...] = COLUMNS
    network: Any
    scenario: StreetScenario
    rebalancing = FAR_SIGHTED
    noise = 0.0  # in mean fares
    _last_inputs: Tensor | None = None

    def __init__(
        self,
        city: City,
        scenario: StreetScenario,
        value: dict[str, Any],
        gamma: float,
        charges: dict[str, float],
        moving: dict[str, Any],
        has_own_city: bool = True,
        columns: Sequence[str] | None = None,
    ) -> None:
        if columns is not None and tuple(columns) != self.columns:
            raise ZooError("This model reads other inputs than this release has. Upgrade dispatch-zoo.")
        self.city, self.scenario, self.has_own_city = city, scenario, has_own_city
        self.settings = {"value": value, "gamma": gamma, "charges": charges, "moving": moving}
        self.settings |= {"has_own_city": has_own_city, "columns": list(self.columns)}
        self.gamma, self.charges, self.moving = gamma, Charges(**charges), MoveSettings(**moving)
        self.network = self.new_network(value)

    def score(self, observation: StreetObservation, rng: np.random.Generator) -> Floats:  # type: ignore[override]
        states = StreetStates.of(observation)
        (values,) = self.values(states, PRESENT, [observation])
        return self._weights(states, observation, values, rng)

    def act(self, observation: Any, rng: np.random.Generator) -> Assignment:
        states = StreetStates.of(observation)
        (values,) = self.values(states, PRESENT, [observation])
        chosen = observation.pairs.assign(self._weights(states, observation, values, rng))
        return replace(chosen, moves=self._moves(states, observation, values, chosen, rng))

    @property
    def unfamiliar_share(self) -> float:  # type: ignore[override]
        if (inputs := self._last_inputs) is None or len(inputs) < FEWEST_JUDGED:
            return 0.0
        sample = inputs[:: len(inputs) // FEWEST_JUDGED]
        return float(self.network.value.range.is_far_outside(sample).float().mean())

    def with_noise(self, noise: float) -> Self:
        """A policy with the same network, which explores."""
        explorer = copy(self)
        explorer.noise = noise
        return explorer

    def new_network(self, value: dict[str, Any]) -> nn.Module:
        return nn.ModuleDict({"value": VehicleValue(len(COLUMNS), **value)})

    def adapt_to(self, logs: Sequence[StreetLog]) -> None:
        """Is shown the logs before training on them."""

    def gamma_in(self, city: City) -> float:
        """The discount for a minute. It looks as many rides ahead in every city."""
        return self.gamma ** (STANDARD_RIDE_MIN / usual_ride(city).minutes)

    def inputs(self, states: StreetStates, moment: Ints, node: Ints, ahead_min: Floats) -> Floats:  # [rows, columns]
        return street_inputs(states, moment, node, ahead_min)

    def move_options(self, city: City) -> Ints:  # [zones, options] zone
        return move_options(city)

    @torch.inference_mode()
    def value_after(self, states: StreetStates, moment: Ints, node: Ints, ahead_min: Floats) -> Floats:
        """[rows] what a vehicle that comes free there and then will add, in money: the mean head (equation 12)."""
        network = self.network.value
        inputs = torch.from_numpy(self.inputs(states, moment, node, ahead_min)).to(network.range.figures.device)
        if len(states.minute) == 1:
            self._last_inputs = inputs
        return usual_ride(states.city).fare * network(inputs).mean(dim=(1, 2)).cpu().numpy()

    def values(self, states: StreetStates, moments: Ints, observations: Sequence[StreetObservation]) -> list[Values]:
        """At each of these moments: of its orders, and of waiting where its available vehicles and its orders are."""
        gamma, node_count = self.gamma_in(states.city), len(states.city.grid)
        nodes, ahead_min = [], []
        for observation in observations:
            plan, orders, is_needed = observation.plan, observation.orders, np.zeros(node_count, np.bool_)
            is_needed[plan.end_node[plan.available]] = is_needed[orders.origin] = True
            nodes += [orders.destination, is_needed.nonzero()[0]]
            ahead_min += [observation.order_direct_min + USUAL_PICKUP_MIN, np.full(len(nodes[-1]), WAIT_MIN)]
        sizes = np.array([len(each) for each in nodes])
        moment = moments.repeat(2).repeat(sizes)
        after = self.value_after(states, moment, np.concatenate(nodes), np.concatenate(ahead_min))
        parts, values = np.split(after, sizes.cumsum()[:-1]), []
        for at, observation in enumerate(observations):
            waiting = np.zeros(node_count)
            waiting[nodes[2 * at + 1]] = gamma**WAIT_MIN * parts[2 * at + 1]
            unchanged = unchanged_chance(states.city, states.counts[moments[at]], observation.orders.origin)
            values.append(Values.discounted(observation, gamma, parts[2 * at], waiting)._replace(unchanged=unchanged))
        return values

    def moves_on_offer(self, states: StreetStates, moment: Ints, node: Ints, rng: np.random.Generator) -> MovesOnOffer:
        """For vehicles at these [moments] and nodes. A move is a trip with no fare. A zone's share their values."""
        city, zones = states.city, zones_of(states.city)
        starts, row = np.unique(moment * len(zones) + zones.of_node[node], return_inverse=True)
        zone_moment, zone = np.divmod(starts, len(zones))
        to_zone = self.move_options(city)[zone]
        target = zones.hub[to_zone]
        usual_min = (states.traffic(zone_moment)[:, None] * zones.drive_min[zone[:, None], to_zone]).clip(WAIT_MIN)
        after = self.value_after(states, zone_moment.repeat(target.shape[1]), target.ravel(), usual_min.ravel())
        is_similar = self.similar_moves(states, zone_moment, zone, target, rng)[row]
        after, target, start = after.reshape(target.shape)[row], target[row], node[:, None]
        minutes = (states.traffic(moment)[:, None] * city.travel.drive_min[start, target]).clip(WAIT_MIN)
        cost = states.scenario.terms.approach_km_cost * city.travel.km[start, target]
        q = self.gamma_in(city) ** minutes * after - cost
        return MovesOnOffer(target, minutes, np.where(is_similar & (target != start), q, NOT_OFFERED))

    def filtered(
        self,
        states: StreetStates,
        moment: int,
        observation: StreetObservation,
        values: Values,
        rng: np.random.Generator,
    ) -> Values:
        """A method that keeps near its log gives some orders the worth `NOT_OFFERED`."""
        return values

    def similar_moves(
        self, states: StreetStates, moment: Ints, zone: Ints, target: Ints, rng: np.random.Generator
    ) -> Bools:
        """[starts, options] which moves from these moments and zones to the `target` nodes may be taken."""
        return np.ones(target.shape, np.bool_)

    def _weights(
        self, states: StreetStates, observation: StreetObservation, values: Values, rng: np.random.Generator
    ) -> Floats:
        values = self.filtered(states, 0, observation, values, rng)
        if self.noise:
            jolts = self.noise * usual_ride(states.city).fare * (rng.gumbel(size=len(values.worth)) - np.euler_gamma)
            values = values._replace(worth=values.worth + jolts)
        return self.charges.weights(observation, values)

    def _moves(
        self,
        states: StreetStates,
        observation: StreetObservation,
        values: Values,
        chosen: Assignment,
        rng: np.random.Generator,
    ) -> Moves:
        if not observation.is_due(WAIT_MIN) or not len(parked := observation.parked(chosen)):
            return NO_MOVES
        sent = self.rebalancing.moves(observation, chosen) if self.moving.rebalances else NO_MOVES
        parked = np.setdiff1d(parked, sent.vehicle, assume_unique=True)
        if not len(parked) or not self.moving.rate:
            return sent
        nodes, row = np.unique(observation.plan.end_node[parked], return_inverse=True)
        offer = self.moves_on_offer(states, PRESENT.repeat(len(nodes)), nodes, rng)
        advantage = (offer.q.max(axis=1) - values.waiting[nodes]) / usual_ride(states.city).fare_per_min
        leaves = self.moving.rate * np.clip(advantage - self.moving.margin, 0, 1)
        goes = rng.random(len(parked)) < 1 - (1 - leaves[row]) ** max(observation.step_min, WAIT_MIN)
        target = offer.target[np.arange(len(nodes)), offer.q.argmax(axis=1)]
        return Moves(np.append(sent.vehicle, parked[goes]), np.append(sent.node, target[row[goes]]))
