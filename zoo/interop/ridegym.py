"""Our pooling policies in the simulator of `ride-gym` (the `bench` extra), which shares no code with ours."""

import pickle
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from zoo.city import City
from zoo.errors import ZooError
from zoo.sim.pooling import PoolingSimulator
from zoo.sim.protocol import Policy

METRES_PER_MIN = 1000


class RideGymAgent:
    """Chooses the actions of a `RidePoolEnv` whose coordinates are (longitude, latitude) in the policy's city.

    `start` is the local time at the environment's minute 0. It reads the environment and not its observations,
    which leave out the order of a driver's stops.
    """

    def __init__(self, policy: Policy, env: Any, start: Any) -> None:
        if policy.task != "pooling":
            raise ZooError(f"ride-gym simulates pooling, and this is a {policy.task} policy.")
        self._policy, self._env, self._start = policy, env, pd.Timestamp(start)
        self.assigned_at: dict[int, float] = {}  # by order; ride-gym keeps no such time

    def act(self) -> dict[int, dict[str, list[int]]]:
        """The argument of the next `env.step`."""
        env = self._env
        vehicles = [self._vehicle(driver) for driver in env.drivers.values()]
        riders = [
            self._rider(env.orders[stop.order_id])
            for driver in env.drivers.values()
            for stop in driver.task_points
            if stop.kind == "dropoff"
        ]
        # It still lists the orders that it will cancel at the start of the step.
        longest = np.inf if env.order_timeout is None else env.order_timeout
        orders = [
            self._trip(x) for x in env.orders.values() if x.is_pending() and 0 <= x.waiting_time(env.time) <= longest
        ]
        matches = self._policy.dispatch(vehicles, orders, self._time(env.time), riders)
        chosen = dict(zip(matches["vehicle_id"].tolist(), matches["order_id"].tolist(), strict=True))
        self.assigned_at |= dict.fromkeys(chosen.values(), env.time)
        return {driver: {"orders": [order]} for driver, order in chosen.items()}

    def _vehicle(self, driver: Any) -> dict[str, Any]:
        """A driver on an edge finishes it."""
        network, (lon, lat), ready_min = self._env.network, driver.location, 0.0
        if driver.edge_to is not None:
            lon, lat = network.node_coord(driver.edge_to)
            metres = network.node_distance(driver.edge_from, driver.edge_to) - driver.edge_pos_m
            ready_min = max(metres, 0) / (driver.speed or network.speed)
        place = {"lat": lat, "lon": lon, "ready_min": ready_min}
        return {"vehicle_id": driver.driver_id, "capacity": driver.capacity, **place}

    def _trip(self, order: Any) -> dict[str, Any]:
        ends = zip(
            ("origin_lon", "origin_lat", "destination_lon", "destination_lat"),
            (*order.origin, *order.destination),
            strict=True,
        )
        trip = {"order_id": order.order_id, "passengers": order.num_passengers}
        return trip | dict(ends) | {"request_time": self._time(order.request_time)}

    def _rider(self, order: Any) -> dict[str, Any]:
        assigned = self._time(self.assigned_at.get(order.order_id, order.request_time))
        picked_up = None if order.pickup_time is None else self._time(order.pickup_time)
        times = {"assigned_time": assigned, "pickup_time": picked_up}
        return self._trip(order) | {"vehicle_id": order.assigned_driver, **times}

    def _time(self, minute: float) -> Any:
        return self._start.to_pydatetime() + timedelta(minutes=minute)


def city_network(city: City, hour: int) -> Any:
    """The city's own graph. ride-gym drives at one speed, so each edge's length is set to give its fitted time."""
    import networkx as nx
    from ride_gym.osmnx_network import OSMnxNetwork

    travel, graph = city.travel, nx.MultiDiGraph()
    graph.add_nodes_from((node, {"x": lon, "y": lat}) for node, (lat, lon) in enumerate(city.grid.lat_lon.tolist()))
    metres = METRES_PER_MIN * travel.hour_factor[hour] * travel.edge_min
    edges = zip(travel.tail.tolist(), travel.head.tolist(), metres.tolist(), strict=True)
    graph.add_weighted_edges_from(edges, weight="length")
    with TemporaryDirectory() as folder:  # it takes a graph only as a pickle; this one is our own
        (file := Path(folder) / "graph.gpickle").write_bytes(pickle.dumps(graph))
        return OSMnxNetwork(str(file), speed_kmh=METRES_PER_MIN * 60 / 1000, cache_matrices=False)


def env_like(window: PoolingSimulator, network: Any) -> Any:
    """A `RidePoolEnv` with a window's orders, fleet size and patience. Its minute 0 is the window's first decision."""
    from ride_gym import RidePoolEnv
    from ride_gym.order_generator import DataFrameOrderGenerator

    orders, scenario, lon_lat = window.orders, window.scenario, window.city.grid.lat_lon[:, ::-1]
    table = pd.DataFrame(
        np.column_stack([lon_lat[orders.origin], lon_lat[orders.destination], orders.minute - window.start_minute - 1]),
        columns=["origin_x", "origin_y", "dest_x", "dest_y", "request_time"],
    )
    table["num_passengers"] = np.maximum(orders.passengers, 1) if scenario.count_passengers else 1
    return RidePoolEnv(
        area=network.bounds,
        num_drivers=len(window.observe().vehicles),
        driver_capacity=scenario.capacity,
        horizon=scenario.minutes,
        order_timeout=scenario.max_wait_min,
        order_generator=DataFrameOrderGenerator(table),
        road_network=network,
        relocation_grid=(1, 1),  # nobody relocates, so it need not look up regions
    )


def play(policy: Policy, env: Any, start: Any, seed: int = 0) -> dict[str, float]:
    """One episode, measured by ride-gym's own records once every assigned trip has ended.

    It dates an arrival at the start of the step that holds it, so waits are about half a step short.
    """
    env.reset(seed=seed)
    agent = RideGymAgent(policy, env, start)
    while env.time < env.horizon:
        env.step(agent.act())
    while any(driver.task_points for driver in env.drivers.values()):
        env.step({})
    served = [order for order in env.orders.values() if order.dropoff_time is not None]
    direct = [env.network.shortest_path(order.origin, order.destination).travel_time for order in served]
    wait = pd.Series([order.pickup_time - order.request_time for order in served], dtype=float)
    detour = pd.Series([order.dropoff_time - order.pickup_time for order in served], dtype=float) - direct
    counts = {"orders": len(env.orders), "assigned": len(agent.assigned_at), "served": len(served)}
    return counts | {"direct_min": sum(direct), "wait_min": wait.mean(), "detour_min": detour.mean()}
