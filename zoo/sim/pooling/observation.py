"""What a pooling policy sees: the present, complete enough to work out every allowed pair."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City
from zoo.errors import ZooError
from zoo.sim.pooling import insertion, routes
from zoo.sim.pooling.pairs import Assignment, PairTable

if TYPE_CHECKING:
    from zoo.sim.pooling.scenario import PoolingScenario

# Given pairs that carry the standard reward, returns [pairs] rewards.
Reward = Callable[[PairTable, "PoolingObservation"], Floats]


def _freeze(record: Any, **dtypes: type) -> None:
    """Replace the fields by read-only copies, of the one type that the kernels are compiled for."""
    for name, dtype in dtypes.items():
        vars(record)[name] = np.array(getattr(record, name), dtype=dtype, order="C")
    _read_only([vars(record)[name] for name in dtypes])


def _read_only(arrays: Iterable[Any]) -> Iterable[Any]:
    for array in arrays:
        array.setflags(write=False)
    return arrays


@dataclass(frozen=True, eq=False)
class Vehicles:
    """The whole fleet. A vehicle keeps its position in these arrays throughout an episode."""

    node: Ints  # [vehicles] where it stands, or the end of the edge that it is on
    ready_min: Floats  # [vehicles] until it can leave that node
    capacity: Ints  # [vehicles] seats

    def __post_init__(self) -> None:
        _freeze(self, node=np.int32, ready_min=np.float64, capacity=np.int32)

    def __len__(self) -> int:
        return len(self.node)


@dataclass(frozen=True, eq=False)
class Riders:
    """Each vehicle's assigned orders in drop-off order, then empty slots, which hold zeros."""

    seats: Ints  # [vehicles, slots] 0 marks an empty slot
    origin: Ints  # [vehicles, slots] node
    destination: Ints  # [vehicles, slots] node
    assigned_min: Floats  # [vehicles, slots] since the assignment
    aboard_min: Floats  # [vehicles, slots] since the pick-up; NaN while that is pending

    def __post_init__(self) -> None:
        _freeze(self, seats=np.int32, origin=np.int32, destination=np.int32)
        _freeze(self, assigned_min=np.float64, aboard_min=np.float64)


@dataclass(frozen=True, eq=False)
class Orders:
    """The orders that wait for a vehicle."""

    origin: Ints  # [orders] node
    destination: Ints  # [orders] node
    seats: Ints  # [orders]
    price: Floats  # [orders]
    age_min: Floats  # [orders] since the request

    def __post_init__(self) -> None:
        _freeze(self, origin=np.int32, destination=np.int32, seats=np.int32, price=np.float64, age_min=np.float64)

    def __len__(self) -> int:
        return len(self.origin)


@dataclass(frozen=True, eq=False)
class Plan:
    """What each vehicle will do if it is given nothing more. Empty slots hold zeros."""

    available: Bools  # [vehicles] has a free seat and no pick-up pending
    riders: Ints  # [vehicles] slots in use
    free_seats: Ints  # [vehicles]
    pickup_min: Floats  # [vehicles] until its pending pick-up, else 0
    empty_min: Floats  # [vehicles] until its last drop-off
    end_node: Ints  # [vehicles] where it will then stand
    dropoff_min: Floats  # [vehicles, slots] until the rider's drop-off
    detour_min: Floats  # [vehicles, slots] the rider's whole time aboard, less the direct time


@dataclass(frozen=True, eq=False)
class PoolingObservation:
    """A snapshot. `plan` and `pairs` follow from its fields alone, and are computed on first use."""

    city: City
    scenario: "PoolingScenario"
    hour: int  # sets the travel times; an episode keeps its starting hour
    vehicles: Vehicles
    riders: Riders
    orders: Orders
    elapsed_min: float = 0.0  # only for `triple_bert_paper`: a live service has no such clock
    custom_reward: Reward | None = None

    def __post_init__(self) -> None:
        """The kernels check no bounds, so an observation built by hand is checked here."""
        vehicles, riders, orders = self.vehicles, self.riders, self.orders
        slots = max(1, riders.seats.shape[-1])
        for record, shape in ((vehicles, (len(vehicles),)), (riders, (len(vehicles), slots)), (orders, (len(orders),))):
            if any(array.shape != shape for array in vars(record).values()):
                raise ZooError(f"Every array of {type(record).__name__} must have the shape {shape}.")
        nodes = (vehicles.node, riders.origin, riders.destination, orders.origin, orders.destination)
        if np.concatenate(nodes, axis=None).view(np.uint32).max(initial=0) >= len(self.city.grid):
            raise ZooError(f"The observation names a node that the city {self.city.name!r} does not have.")

    @cached_property
    def order_km(self) -> Floats:  # [orders] length of the direct trip
        return self.city.travel.km[self.orders.origin, self.orders.destination]

    @cached_property
    def order_direct_min(self) -> Floats:  # [orders] boarding included
        return self.city.travel.minutes(self.orders.origin, self.orders.destination, self.hour)

    @cached_property
    def plan(self) -> Plan:
        vehicles, riders = self.vehicles, self.riders
        roads = routes.roads_of(self.city.travel, self.hour)
        aboard = (riders.seats, riders.origin, riders.destination, riders.aboard_min)
        return Plan(*_read_only(routes.plan(roads, vehicles.node, vehicles.ready_min, vehicles.capacity, *aboard)))

    @cached_property
    def pairs(self) -> PairTable:
        """Every allowed pair; in a fleet over `scenario.prune_above`, a sample that is densest near each order."""
        is_pruned = len(self.vehicles) > self.scenario.prune_above
        nearest = self.scenario.candidates if is_pruned else 0
        return self._table(insertion.list_pairs(*self._problem, nearest))

    def pairs_of(self, assignment: Assignment) -> PairTable:
        """The table of an assignment's own pairs, in its order. An illegal assignment is a `ZooError`."""
        vehicle = _positions(assignment.vehicle, len(self.vehicles), "vehicle")
        order = _positions(assignment.order, len(self.orders), "order")
        if len(vehicle) != len(order):
            raise ZooError(f"Illegal assignment: {len(vehicle)} vehicles for {len(order)} orders.")
        fault, at, columns = insertion.check_pairs(*self._problem, vehicle, order)
        if fault:
            cause = insertion.FAULTS[fault].format(scenario=self.scenario)
            raise ZooError(f"Illegal assignment of order {order[at]} to vehicle {vehicle[at]}: {cause}.")
        return self._table(columns)

    @cached_property
    def _problem(self) -> tuple[routes.Roads, insertion.Terms, insertion.Fleet, insertion.Trips]:
        vehicles, riders, orders, plan = self.vehicles, self.riders, self.orders, self.plan
        return (
            routes.roads_of(self.city.travel, self.hour),
            insertion.Terms(*(float(getattr(self.scenario, term)) for term in insertion.Terms._fields)),
            insertion.Fleet(
                *(plan.available, vehicles.node, vehicles.ready_min, plan.riders, plan.free_seats, plan.empty_min),
                *(riders.destination, riders.assigned_min, plan.dropoff_min, plan.detour_min),
            ),
            insertion.Trips(orders.origin, orders.destination, orders.seats, self.order_km),
        )

    def _table(self, columns: insertion.Columns) -> PairTable:
        table = PairTable((len(self.vehicles), len(self.orders)), *_read_only(columns))
        if self.custom_reward is None or not len(table):
            return table
        reward = np.asarray(self.custom_reward(table, self), dtype=np.float32)
        if reward.shape != (len(table),) or not np.isfinite(reward).all():
            raise ZooError(f"scenario.reward must return one finite number for each of the {len(table)} pairs.")
        return replace(table, reward=reward)


def _positions(values: Ints, count: int, kind: str) -> Ints:
    values = np.asarray(values)
    if values.ndim != 1 or (len(values) and values.dtype.kind not in "iu"):
        raise ZooError(f"Illegal assignment: `{kind}` must be a flat array of whole numbers.")
    if len(unknown := values[(values < 0) | (values >= count)]):
        raise ZooError(f"Illegal assignment: there is no {kind} {unknown[0]} among the {count} observed.")
    return values.astype(np.int32)
