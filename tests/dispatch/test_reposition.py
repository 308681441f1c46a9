from dataclasses import replace

import numpy as np
import pytest

import zoo
from tests.dispatch.street import CITY, NOW, ago, at, order, rider, rule, vehicle
from tests.pooling.towns import street
from zoo.city.demand import SLOTS

# Orders come from the last node alone.
ONE_SIDED = street(origin_rate=np.tile(np.eye(12)[11], (SLOTS, 1)))
QUIET = replace(CITY, demand=replace(CITY.demand, origin_rate=CITY.demand.origin_rate * 1e-4))
any_task = pytest.mark.parametrize("task", ["hailing", "street", "shared street", "pooling", "pooling_day"])


def nearest(task, city):
    scenario = zoo.load_scenario("street", capacity=4) if task == "shared street" else task
    return zoo.load("first_come" if task == "hailing" else "nearest", city, scenario)


def goals(moves):
    return dict(
        zip(moves["vehicle_id"], CITY.grid.locate(moves["lat"].to_numpy(), moves["lon"].to_numpy()), strict=True)
    )


@any_task
def test_idle_vehicles_go_to_the_usual_demand_and_busy_ones_do_not(task):
    vehicles = [vehicle("idle", 0), vehicle("late", 0, ready_min=20), vehicle("off", 0, capacity=0)]
    vehicles += [vehicle("carrying", 0), vehicle("lost", 0, lat=None)]
    moves = nearest(task, ONE_SIDED).reposition(vehicles, [], NOW, [rider("r", "carrying", 0, 7, 1)])
    assert list(moves.columns) == ["vehicle_id", "lat", "lon"] and goals(moves) == {"idle": 11}
    assert moves.attrs["skipped"]["vehicles"] == {"lost": "no GPS fix"}


@any_task
@pytest.mark.parametrize("now", [NOW, ago(-2.7)])
def test_one_vehicle_goes_to_an_order_out_of_reach_and_none_that_gets_an_order(task, now):
    vehicles, orders = [vehicle("matched", 2), vehicle("next", 1), vehicle("spare", 0)], [order("far", 11, 0)]
    policy = nearest(task, QUIET)
    assert goals(policy.reposition(vehicles, [*orders, order("near", 2, 5)], now)) == {"next": 11}
    vehicles[2] |= at(11, "target_")
    assert policy.reposition(vehicles, orders, now).empty


def test_a_street_policy_gives_its_own_moves_and_is_held_to_the_rules():
    class Own(zoo.StreetPolicy):
        city = CITY

        def score(self, observation, rng):
            return observation.pairs.reward

        def moves(self, observation, assignment, rng):
            return zoo.Moves(np.array([0, 1]), np.array([3, 5]))

    vehicles = [vehicle("lost", 0, lat=None), vehicle("a", 0), vehicle("there", 5)]
    assert goals(Own().reposition(vehicles, [], NOW)) == {"a": 3}
    with pytest.raises(zoo.ZooError, match="Illegal move"):
        Own().reposition(vehicles, [], NOW, [rider("r", "a", 0, 7, 1)])


def test_a_vehicle_that_has_left_the_city_is_called_back():
    edge = int(CITY.grid.lat_lon[:, 0].argmax())
    vehicles = [vehicle("out", edge, lat=48.4), vehicle("abroad", edge, lat=52.5), vehicle("busy", edge, lat=48.4)]
    assert goals(rule("nearest").reposition(vehicles, [], NOW, [rider("r", "busy", 0, 1, 1)])) == {"out": edge}


def test_no_vehicles_give_an_empty_table():
    assert rule("nearest").reposition([], [order("a", 0, 1)], NOW).shape == (0, 3)


def test_a_party_that_no_vehicle_can_seat_draws_none():
    policy, car = nearest("street", QUIET), vehicle("v", 0, capacity=4)
    assert goals(policy.reposition([car], [order("far", 11, 0, passengers=4)], NOW)) == {"v": 11}
    assert policy.reposition([car], [order("far", 11, 0, passengers=6)], NOW).empty
