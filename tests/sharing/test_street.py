"""The street with several seats, on paper. Nodes lie in a row, 1 km and 2 minutes apart; boarding takes 1 minute."""

from dataclasses import replace

import numpy as np
import pytest

import zoo
from tests.pooling.towns import street
from tests.street.towns import episode, orders_of, play
from zoo.city import draw_days
from zoo.interop.street_env import StreetEnv
from zoo.sim.pooling.policy import Nearest
from zoo.sim.street.valued import Charges, Values, ride_profit

ROW = street()
NESTED = orders_of((0.5, 1, 6), (1.5, 2, 4))


def test_a_second_rider_is_fetched_and_dropped_on_the_firsts_way():
    outcome = play(episode(ROW, NESTED, [0], capacity=2))
    assert outcome.pickup_min.tolist() == [3, 6] and outcome.dropoff_min.tolist() == [15, 11]
    wanted = {"profit": 21 - 3, "empty_share": 1 / 6, "occupancy": 12 / 60, "shared_rate": 1, "detour_min": 0.5}
    assert {name: outcome.metrics[name] for name in wanted} == pytest.approx(wanted)


@pytest.mark.parametrize("capacity", [1, 2])
@pytest.mark.parametrize(("off_min", "aboard_min"), [(2.5, 0), (8, 5)])
def test_occupancy_counts_only_the_time_on_shift(capacity, off_min, aboard_min):
    outcome = play(episode(ROW, NESTED, [0], shifts=[(0, off_min)], capacity=capacity))
    assert outcome.pickup_min[0] == 3 and outcome.dropoff_min[0] > off_min
    assert outcome.metrics["occupancy"] == pytest.approx(aboard_min / off_min)


@pytest.mark.parametrize(
    ("passengers", "fields", "served"),
    [
        ([1, 1], {"max_detour_min": 1}, 2),
        ([1, 1], {"max_detour_min": 0.9}, 1),
        ([1, 2], {}, 1),
        ([6, 1], {}, 1),
        ([6, 2], {"count_passengers": False}, 2),
    ],
)
def test_the_detour_limit_and_the_seats_decide_who_shares(passengers, fields, served):
    outcome = play(episode(ROW, replace(NESTED, passengers=np.array(passengers)), [0], capacity=2, **fields))
    assert np.count_nonzero(outcome.vehicle >= 0) == served


def test_sharing_does_not_escape_the_traffic_that_the_rides_recorded():
    """Both were driven at half the fitted speed. Together, the first rider loses just the second's boarding."""
    day = replace(NESTED, ride_min=np.array([1 + 20.0, 1 + 8.0]))
    assert play(episode(ROW, day.select([0]), [0], capacity=2)).dropoff_min.tolist() == [3 + 21]
    assert play(episode(ROW, day, [0], capacity=2)).dropoff_min.tolist() == [3 + 21 + 1, 8 + 9]
    assert play(episode(ROW, day, [0], capacity=2, recorded_durations=False)).dropoff_min.tolist() == [15, 11]


@pytest.mark.parametrize(("destination", "weight"), [(4, 11 - 0.3 * 1), (8, 11 - 0.5 * 2 - 0.3 * 5 + 8 - 6)])
def test_a_valued_policy_weighs_only_what_an_order_changes_of_a_route(destination, weight):
    """A vehicle at node n is worth n, and loses 0.3 a minute."""
    simulator = episode(ROW, orders_of((0.5, 1, 6), (1.5, 2, destination)), [0], capacity=2)
    simulator.step(Nearest().act(simulator.observe(), None))
    seen = simulator.observe()
    worth = ride_profit(seen) + destination - 0.3 * seen.order_direct_min
    assert Charges().weights(seen, Values(worth, np.full(1, 0.3), np.arange(12.0))) == pytest.approx([weight])


@pytest.mark.parametrize("name", ["nearest", "planner", "polarb", "first_come", "nondbrem-manhattan-street"])
def test_a_short_fleet_earns_more_with_more_seats(name, town_city):
    city = zoo.load_city("manhattan" if "manhattan" in name else town_city)
    (day,) = draw_days(city, [0], 20_000 / city.demand.orders_per_day)
    solo = zoo.load_scenario("street", vehicles=30, start_minute=1080, minutes=40).resolve(city)
    policy = zoo.load(name, city, solo)
    one, four = (play(replace(solo, capacity=seats).simulator(city, day, 0), policy).metrics for seats in (1, 4))
    assert four["profit"] > 1.1 * one["profit"] and four["shared_rate"] > 0.3 and "shared_rate" not in one


def test_the_environment_shows_what_a_pair_adds_to_a_route():
    env = StreetEnv(zoo.load_scenario("street", vehicles=8, capacity=3, minutes=30, km_cost=0.5), ROW)
    (tables, _), total, done = env.reset(seed=0), 0.0, False
    while not done:
        assert tables in env.observation_space
        is_pair = tables["candidates"] >= 0
        assert sorted(tables["busy_min"][is_pair]) == sorted(env.present.pairs.busy_min)
        tables, reward, done, _, info = env.step({"scores": is_pair / (1 + tables["added_min"])})
        total += reward
    assert total == pytest.approx(info["metrics"]["profit"]) and info["metrics"]["shared_rate"] > 0
