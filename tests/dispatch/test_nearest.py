import numpy as np
import pytest

import zoo
from zoo.sim.dispatch.nearest import CHOICES, NONE, find_nearest, with_nearest
from zoo.sim.dispatch.places import places_of
from zoo.sim.dispatch.table import CallerTable


@pytest.mark.parametrize("vehicles", [1, 2, 40, 400])
@pytest.mark.parametrize("has_depots", [False, True])
def test_the_search_agrees_with_brute_force(vehicles, has_depots):
    rng = np.random.default_rng(vehicles)
    vehicle_xy, order_xy = rng.normal(size=(2 * vehicles, 2)), rng.normal(size=(90, 2)) * rng.random((90, 1))
    vehicle_xy, takers = vehicle_xy.round() if has_depots else vehicle_xy, np.arange(0, 2 * vehicles, 2)
    near = np.full((90, CHOICES), NONE, np.int32)
    find_nearest(vehicle_xy, takers, order_xy, np.arange(1, 90), near)
    km, unclaimed = np.linalg.norm(order_xy[:, None] - vehicle_xy, axis=2), set(takers.tolist())
    assert (near[0] == NONE).all()
    for own, (*nearest, claim) in zip(km[1:], near[1:], strict=True):
        nearest = sorted(set(nearest) - {NONE}, key=own.__getitem__)
        assert own[nearest].tolist() == sorted(own[takers])[: CHOICES - 1]
        assert own[claim] == own[list(unclaimed)].min() if unclaimed else claim == NONE
        unclaimed -= {claim}


def test_each_pair_is_listed_once_among_those_of_its_order():
    near = np.array([[4, 5, 4], [NONE] * 3, [7, NONE, 1], [2, 3, 6]], np.int32)
    vehicle, order = with_nearest(np.array([1, 9, 5, 8], np.int32), np.array([2, 2, 0, 1], np.int32), near)
    assert (vehicle.tolist(), order.tolist()) == ([5, 4, 8, 1, 9, 7, 2, 3, 6], [0, 0, 1, 2, 2, 2, 3, 3, 3])


@pytest.mark.parametrize("name", ["manhattan", "manhattan-junctions"])
def test_places_stand_on_the_nodes_that_the_city_gives_them(name):
    city = zoo.load_city(name)
    lat, lon = np.random.default_rng(0).normal((40.77, -73.97), 0.03, (500, 2)).T
    node = city.grid.locate(lat, lon)
    places = places_of(CallerTable("vehicles", {"lat": lat, "lon": lon}, 500), city)
    assert 100 < np.count_nonzero(node >= 0) < 400
    np.testing.assert_array_equal(np.where(places.beyond_km == 0, places.node, -1), node)
    np.testing.assert_allclose(places.xy_km[node >= 0], np.c_[city.grid.project(lat, lon)][node >= 0])
