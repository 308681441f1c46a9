"""Logged street tuples (s, a, s', a'_set) in flat arrays. A moment is one minute's decision."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from zoo.arrays import Floats, Ints, offsets_of
from zoo.city import City
from zoo.sim.fleet.pairs import Assignment
from zoo.sim.fleet.records import Orders, Riders, Vehicles
from zoo.sim.protocol import Outcome, Policy
from zoo.sim.rollout import rollout
from zoo.sim.street.census import census
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.rules import StreetRules
from zoo.sim.street.simulator import StreetSimulator

WAIT, RIDE, MOVE = range(3)


@dataclass(frozen=True, eq=False)
class Moments:
    """What was on offer. The moments' available vehicles lie end to end, and so do their waiting orders."""

    minute: Floats  # [moments] since midnight, a minute apart
    fleet: Ints  # [moments] vehicles on shift
    counts: Ints  # [moments, zones, COUNTS] the census
    vehicles: Ints  # [moments] how many were available
    orders: Ints  # [moments] how many waited
    node: Ints  # [vehicles] where it was, or was about to come, free
    free_in_min: Floats  # [vehicles]
    origin: Ints  # [orders] node
    destination: Ints  # [orders] node
    price: Floats  # [orders]
    age_min: Floats  # [orders]

    def __len__(self) -> int:
        return len(self.minute)

    @cached_property
    def _first(self) -> tuple[Ints, Ints]:
        return offsets_of(self.vehicles), offsets_of(self.orders)

    def offer(self, city: City, scenario: StreetRules, moment: int) -> StreetObservation:
        """The moment's choice again. Its fleet is just the available vehicles, so the census is not its own."""
        own, waiting = (slice(first[moment], first[moment + 1]) for first in self._first)
        vehicles = Vehicles(self.node[own], self.free_in_min[own], np.ones(self.vehicles[moment], np.int32))
        trips = self.origin[waiting], self.destination[waiting], np.ones(self.orders[moment], np.int32)
        orders, minute = Orders(*trips, self.price[waiting], self.age_min[waiting]), float(self.minute[moment])
        hour, riders = int((minute - 1e-6) // 60) % 24, Riders.none(len(vehicles))
        return StreetObservation(city, scenario, hour, vehicles, riders, orders, minute=minute, step_min=1.0)


@dataclass(frozen=True, eq=False)
class Tuples:
    """What vehicles did, by the moment at which they were next free. Those that outlast the log are left out."""

    moment: Ints  # [tuples]
    kind: Ints  # [tuples] WAIT, RIDE or MOVE
    node: Ints  # [tuples] where the ride, the move or the wait began
    next_node: Ints  # [tuples]
    next_moment: Ints  # [tuples] ascending
    minutes: Floats  # [tuples] until the vehicle was free again, as expected at the time
    price: Floats  # [tuples] 0 without a ride

    def select(self, rows: Ints | slice) -> "Tuples":
        return Tuples(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class StreetLog:
    moments: Moments
    tuples: Tuples

    @cached_property
    def first_arrival(self) -> Ints:
        """[moments + 1] where the tuples that end at each moment start."""
        return offsets_of(np.bincount(self.tuples.next_moment, minlength=len(self.moments)))

    @cached_property
    def busy_moments(self) -> Ints:
        """Those at which tuples end, from the first order until the rides of the last are over."""
        ending, with_orders = np.flatnonzero(np.diff(self.first_arrival)), np.flatnonzero(self.moments.orders)
        if not len(with_orders):
            return with_orders
        last = self.tuples.next_moment.max(initial=with_orders[-1], where=self.tuples.kind == RIDE)
        return ending[(with_orders[0] <= ending) & (ending <= last)]


@dataclass
class LogWriter:
    """Is shown a day's moments in turn, and told what the vehicles did at each."""

    _moments: list[tuple[Any, ...]] = field(default_factory=list)
    _tuples: list[tuple[Any, ...]] = field(default_factory=list)

    def add_moment(self, seen: StreetObservation) -> None:
        """Waiting is always on offer and its outcome is known, so it is logged wherever a vehicle was available."""
        plan, orders = seen.plan, seen.orders
        node, free_in_min = plan.end_node[plan.available], plan.empty_min[plan.available]
        sizes = seen.minute, np.count_nonzero(seen.vehicles.capacity), census(seen), len(node), len(orders)
        columns = node, free_in_min, orders.origin, orders.destination, orders.price, orders.age_min
        self._moments.append((*sizes, *(x.astype(np.int16 if x.dtype.kind == "i" else np.float32) for x in columns)))
        occupied = np.flatnonzero(np.bincount(node))
        self.add_tuples(WAIT, occupied, occupied, np.ones(len(occupied)))

    def add_tuples(self, kind: int, node: Ints, next_node: Ints, minutes: Floats, price: Floats | float = 0.0) -> None:
        """Of the latest moment."""
        self._tuples.append(np.broadcast_arrays(len(self._moments) - 1, kind, node, next_node, minutes, price))

    def log(self) -> StreetLog:
        columns = list(zip(*self._moments, strict=True))
        moments = Moments(*map(np.array, columns[:5]), *map(np.concatenate, columns[5:]))
        moment, kind, node, next_node, minutes, price = map(np.concatenate, zip(*self._tuples, strict=True))
        next_moment = moment + np.rint(minutes).clip(1).astype(np.int64)
        kept = np.flatnonzero(next_moment < len(moments))
        kept = kept[np.argsort(next_moment[kept].astype(np.int16), kind="stable")]
        whole: Any = [x[kept].astype(np.int16) for x in (moment, kind, node, next_node, next_moment)]
        return StreetLog(moments, Tuples(*whole, *(x[kept].astype(np.float32) for x in (minutes, price))))


def played_log(simulator: StreetSimulator, policy: Policy, rng: np.random.Generator) -> tuple[StreetLog, Outcome]:
    """The simulator must take steps of a minute."""
    writer = LogWriter()

    def record(seen: StreetObservation, assignment: Assignment, rewards: Floats) -> None:
        writer.add_moment(seen)
        taken, orders = seen.pairs_of(assignment), seen.orders
        trips = orders.origin[taken.order], orders.destination[taken.order]
        writer.add_tuples(RIDE, *trips, taken.added_min, orders.price[taken.order])
        start, end = seen.plan.end_node[simulator.last_moves.vehicle], simulator.last_moves.node
        writer.add_tuples(MOVE, start, end, seen.roads.factor * seen.roads.drive_min[start, end])

    outcome = rollout(simulator, policy, rng, record)
    return writer.log(), outcome


def by_the_minute(scenario: Any) -> Any:
    """Logs are kept a minute at a time and of single rides, whatever the scenario in which a policy is to act."""
    return replace(scenario, step_s=60, capacity=1, max_wait_min=max(scenario.max_wait_min, 1))
