"""The caller's coordinates decide where a city's nodes are too coarse to."""

from functools import cache

import h3.api.basic_int as h3
import numpy as np
import pytest

import zoo
from tests.dispatch.street import NOW, ago, pairs
from zoo.city import City
from zoo.city.demand import SLOTS, Demand
from zoo.city.fit_travel import stated_travel
from zoo.city.grid import Grid
from zoo.city.tariff import Tariff


@cache
def county():
    """Seven hexagons, 17 km apart and driven at 3 minutes a km."""
    grid = Grid(np.array(sorted(h3.grid_disk(h3.latlng_to_cell(48.2, 16.4, 5), 1))))
    demand = Demand(np.ones((SLOTS, 7)), np.zeros(7, int), np.ones((24, 1, 1)), np.ones((24, 7)))
    return City("county", grid, stated_travel(grid), Tariff(), demand)


def along(km, prefix=""):
    """A place so far from the border of two neighbours, on the line between their centres."""
    grid, one, other = county().grid, county().travel.tail[0], county().travel.head[0]
    share = 0.5 + km / np.linalg.norm(grid.xy_km[one] - grid.xy_km[other])
    lat, lon = grid.lat_lon[one] + share * (grid.lat_lon[other] - grid.lat_lon[one])
    return {f"{prefix}lat": lat, f"{prefix}lon": lon}


def cars(*places):
    return [{"vehicle_id": km, **along(km)} for km in places]


def trip(name, origin, destination=5):
    return {"order_id": name, "request_time": ago(1), **along(origin, "origin_"), **along(destination, "destination_")}


@pytest.fixture(scope="module", params=["first_come", "nearest", "planner"])
def policy(request):
    return zoo.load(request.param, county(), None if request.param == "first_come" else "street")


@pytest.mark.parametrize("name", ["nondbrem-manhattan", "first_come", "planner"])
def test_a_car_100_m_away_is_sent_across_a_border(name):
    car, origin = (40.752, -73.9788), (40.7512, -73.9783)
    cells = zoo.load_city("manhattan").grid.coarsen(8)[1][zoo.load_city("manhattan").grid.locate(*np.c_[car, origin])]
    order = {"order_id": "a", "request_time": ago(1), "origin_lat": origin[0], "origin_lon": origin[1]}
    order |= {"destination_lat": 40.707, "destination_lon": -74.011}
    matches = zoo.load(name).dispatch([{"vehicle_id": "v", "lat": car[0], "lon": car[1]}], [order], NOW)
    assert cells[0] != cells[1] and pairs(matches) == {"v": "a"} and matches["pickup_min"].item() < 1.5


@pytest.mark.parametrize(("origin", "near"), [(0.7, 2.0), (0.7, -0.6)], ids=["same node", "across the border"])
def test_a_car_1_3_km_away_beats_one_12_6_km_away(policy, origin, near):
    others = np.linspace(origin + 12.6, 15, 40).tolist()
    matches = policy.dispatch(cars(*others, near), [trip("a", origin)], NOW)
    assert pairs(matches) == {near: "a"} and matches["pickup_min"].item() == pytest.approx(3 * 1.3, abs=0.01)


def test_the_nearer_car_wins_below_the_least_pickup_time(policy):
    matches = policy.dispatch(cars(3.15, 3.1, 3.05, 3.12), [trip("a", 3)], NOW)
    assert pairs(matches) == {3.05: "a"} and matches["pickup_min"].item() == 0.5


def test_a_lone_car_serves_the_far_side_of_its_hexagon_and_no_farther():
    policy = zoo.load("first_come", county(), zoo.load_scenario("hailing", resolution=5))
    assert policy.dispatch(cars(13.3), [trip("a", 0.7)], NOW)["pickup_min"].item() == pytest.approx(37.8, abs=0.1)
    assert policy.dispatch(cars(13.3), [trip("a", -10)], NOW).empty


def test_a_crowd_gets_the_cars_beside_it(policy):
    near, far = np.linspace(-0.5, -0.1, 30).tolist(), np.linspace(6, 12, 200).tolist()
    matches = policy.dispatch(cars(*far, *near), [trip(number, 0.1) for number in range(30)], NOW)
    assert sorted(matches["vehicle_id"]) == near


def test_a_ride_within_one_node_takes_its_time_and_ends_where_it_does(policy):
    riders = [trip("r", 1, 4) | {"vehicle_id": 2, "assigned_time": ago(5), "pickup_time": ago(3)}]
    tables = cars(2), [trip("a", 4.5, 16)], NOW, riders
    assert policy.dispatch(*tables, window_min=5).empty
    assert policy.dispatch(*tables, window_min=7)["pickup_min"].item() == pytest.approx(3 * 2.5, abs=0.01)
