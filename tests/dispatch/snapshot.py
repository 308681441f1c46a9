"""The other way round: a simulator's observation as the tables that `dispatch` takes. Ids are positions."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.sim.hailing.simulator import HailingSimulator


class Snapshot(NamedTuple):
    """The arguments of `dispatch`, in order."""

    vehicles: pd.DataFrame
    orders: pd.DataFrame
    now: pd.Timestamp
    riders: pd.DataFrame | None


def snapshot(simulator: Any, city: City) -> Snapshot:
    """The present of a hailing or pooling simulator, such that `policy.dispatch(*snapshot)` faces the same choice."""
    return _hailing(simulator, city) if isinstance(simulator, HailingSimulator) else _pooling(simulator, city)


def _hailing(simulator: HailingSimulator, city: City) -> Snapshot:
    """The simulator only counts a cell's vehicles, so here they are dealt over its nodes."""
    seen, episode = simulator.observe(), simulator.episode
    now = pd.Timestamp(episode.day.date) + pd.Timedelta(minutes=(seen.period + 1) * episode.period_min)
    counts = np.vstack([seen.idle, seen.arriving])
    wait, cell = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    cell_of = city.grid.coarsen(seen.cells.resolution)[1]
    size = np.bincount(cell_of)
    node = np.argsort(cell_of, kind="stable")[(size.cumsum() - size)[cell] + np.arange(len(cell)) % size[cell]]
    vehicles = {"vehicle_id": np.arange(len(node)), **_at(city, node), "ready_min": wait * float(episode.period_min)}
    trips = episode.day.select(simulator.offered)
    orders = _trips(city, 0, trips.origin, trips.destination, trips.passengers)
    orders |= {"request_time": _before(now, seen.waited_min), "price": seen.price}
    return Snapshot(pd.DataFrame(vehicles), pd.DataFrame(orders), now, None)


def _pooling(simulator: Any, city: City) -> Snapshot:
    seen = simulator.observe()
    fleet, waiting, aboard = seen.vehicles, seen.orders, seen.riders
    now = pd.Timestamp(simulator.orders.date) + pd.Timedelta(minutes=simulator.start_minute + seen.elapsed_min)
    vehicles = {"vehicle_id": np.arange(len(fleet)), **_at(city, fleet.node)}
    vehicles |= {"capacity": fleet.capacity, "ready_min": fleet.ready_min}
    orders = _trips(city, 0, waiting.origin, waiting.destination, waiting.seats)
    orders |= {"request_time": _before(now, waiting.age_min), "price": waiting.price}
    used = np.nonzero(aboard.seats)
    riders = _trips(city, len(waiting), aboard.origin[used], aboard.destination[used], aboard.seats[used])
    riders |= {"vehicle_id": used[0], "assigned_time": _before(now, aboard.assigned_min[used])}
    riders |= {"pickup_time": _before(now, aboard.aboard_min[used])}
    return Snapshot(pd.DataFrame(vehicles), pd.DataFrame(orders), now, pd.DataFrame(riders))


def _trips(city: City, first_id: int, origin: Ints, destination: Ints, passengers: Ints) -> dict[str, Any]:
    ends = _at(city, origin, "origin_") | _at(city, destination, "destination_")
    return {"order_id": first_id + np.arange(len(origin)), **ends, "passengers": passengers}


def _at(city: City, node: Ints, prefix: str = "") -> dict[str, Any]:
    return {f"{prefix}lat": city.grid.lat_lon[node, 0], f"{prefix}lon": city.grid.lat_lon[node, 1]}


def _before(now: pd.Timestamp, minutes: Floats) -> Any:
    return now - pd.to_timedelta(np.round(minutes * 60e9), unit="ns")
