"""A whole day's `orders.parquet`, checked from the files alone: with pandas and SciPy, and nothing of the simulator's.

The auditor finds each order's nodes from the trips' coordinates, and its own fastest paths from the city's edges.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

import zoo
from tests.made_up import town_trips

pytestmark = pytest.mark.usefixtures("no_report")
TOLERANCE_S = 0.1


def rides_in(folder, city, trips):
    """The served orders, with their nodes and with times in seconds. `trips` is indexed by order id."""
    rides = pd.read_parquet(folder / "orders.parquet").set_index("order_id")
    assert rides.index.is_unique
    times = ["assigned_time", "pickup_time", "dropoff_time"]
    assert rides[times].notna().eq(rides["vehicle_id"].notna(), axis=0).all(axis=None)
    rides = rides.dropna(subset="vehicle_id")
    own, squeeze = trips.loc[rides.index], [1, np.cos(np.radians(city.grid.lat_lon[:, 0].mean()))]
    for end in ("origin", "destination"):
        rides[end] = KDTree(city.grid.lat_lon * squeeze).query(own[[f"{end}_lat", f"{end}_lon"]] * squeeze)[1]
    midnight = own["request_time"].min().normalize()
    seconds = {name[:-5]: (rides[name] - midnight).dt.total_seconds() for name in times}
    return rides.assign(request=(own["request_time"] - midnight).dt.total_seconds(), **seconds)


def road_seconds(city):
    travel = city.travel
    return 60 * dijkstra(csr_array((travel.edge_min, (travel.tail, travel.head))))


def faults(rides, road_s, boarding_s, seats, limits):
    """How many rides or stops break each rule. `limits` gives, from the rides and their direct times, what is over."""
    ends = (("pickup", "origin", 1), ("dropoff", "destination", -1))
    stops = pd.concat(
        pd.DataFrame({"vehicle": rides["vehicle_id"], "time": rides[time], "node": rides[node], "boards": boards})
        for time, node, boards in ends
    ).sort_values(["vehicle", "time", "boards"])
    vehicle, time, node, boards = (stops[name].to_numpy() for name in stops)
    needed = road_s[node[:-1], node[1:]] + boarding_s * (boards[:-1] == 1)
    direct = boarding_s + road_s[rides["origin"], rides["destination"]]
    over = limits(rides, direct) | {
        "assigned before the request": rides["request"] - rides["assigned"],
        "fetched before the assignment": rides["assigned"] - rides["pickup"],
        "quicker than the direct trip": direct - (rides["dropoff"] - rides["pickup"]),
        "too quick between stops": (needed - np.diff(time))[vehicle[1:] == vehicle[:-1]],
        "seats": boards.cumsum() - seats,
    }
    return {rule: count for rule, by in over.items() if (count := np.count_nonzero(by > TOLERANCE_S))}


def benchmark_limits(tau_s):
    return lambda rides, direct: {
        "assigned after its minute": rides["assigned"] - rides["request"],
        "pick-up": rides["pickup"] - rides["request"] - tau_s,
        "drop-off": rides["dropoff"] - rides["request"] - direct - 2 * tau_s,
    }


@pytest.fixture(scope="module")
def town(town_city):
    """The made-up town with steady traffic, and a day of trips between its nodes' centres."""
    city, trips = zoo.load_city(town_city), town_trips(days=1, per_day=6000, seed=1)
    city = replace(city, travel=replace(city.travel, hour_factor=np.ones(24), boarding_min=0.3))
    for end, nodes in zip(
        ("origin", "destination"), np.random.default_rng(0).integers(len(city.grid), size=(2, len(trips))), strict=True
    ):
        trips[[f"{end}_lat", f"{end}_lon"]] = city.grid.lat_lon[nodes]
    return city, trips.drop(columns=["pickup_time", "dropoff_time"])


def test_a_day_of_the_benchmarks_rules_in_a_town_and_that_the_audit_can_fail(town, tmp_path):
    (city, trips), scenario = town, zoo.load_scenario("pooling_day", vehicles=10, capacity=3, tau_s=240)
    results = zoo.evaluate(["myopic"], scenario, trips, city, episodes=1, out=tmp_path, workers=1)
    rides, road_s = rides_in(tmp_path, city, trips.set_index("order_id")), road_seconds(city)
    assert len(rides) == results.policies["myopic"]["reward"]["mean"] > 2000
    assert rides.duplicated(["vehicle_id", "assigned"]).any()
    assert not faults(rides, road_s, 18, 3, benchmark_limits(240))
    assert set(faults(rides, road_s, 18, 2, benchmark_limits(235))) == {"seats", "pick-up", "drop-off"}
    assert "too quick between stops" in faults(rides, 1.01 * road_s, 18, 3, benchmark_limits(240))


def test_a_day_of_the_pooled_street_in_a_town(town, tmp_path):
    (city, trips), scenario = town, zoo.load_scenario("street", vehicles=12, capacity=3, max_detour_min=4)
    zoo.evaluate(["nearest"], scenario, trips, city, episodes=1, out=tmp_path, workers=1)
    rides, road_s = rides_in(tmp_path, city, trips.set_index("order_id")), road_seconds(city)

    def limits(detour_s):
        return lambda rides, direct: {
            "waited too long for a vehicle": rides["assigned"] - rides["request"] - 300,
            "pick-up": rides["pickup"] - rides["assigned"] - 480,
            "pick-up at once": 30 - (rides["pickup"] - rides["assigned"]),
            "detour": rides["dropoff"] - rides["pickup"] - direct - detour_s,
        }

    assert len(rides) > 2000 and not faults(rides, road_s, 18, 3, limits(240))
    assert set(faults(rides, road_s, 18, 2, limits(235))) == {"seats", "detour"}


def test_the_benchmarks_test_day(real_data, tmp_path):
    file, city = real_data / "neuradp" / "test_flow_5000_8.txt.gz", zoo.load_city("manhattan-junctions")
    zoo.evaluate(
        ["myopic"], "pooling_day_500", {"source": "neuradp", "path": file}, episodes=1, out=tmp_path, workers=1
    )
    rides = rides_in(tmp_path, city, zoo.read_trips(file).reset_index(drop=True))
    assert len(rides) == pytest.approx(85_423, rel=0.05)  # the published myopic score, on other days
    assert not faults(rides, road_seconds(city), 0, 4, benchmark_limits(90))
