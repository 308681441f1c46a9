"""The street's form of `time_priced`, against scores worked out on paper."""

from dataclasses import fields, replace

import numpy as np
import pytest

import zoo
from tests.pooling.towns import street
from tests.street.towns import decision, episode, orders_of
from zoo.city.tariff import Tariff
from zoo.evaluation.compare import play
from zoo.rules.shared_rides import StreetPrices, StreetTimePriced
from zoo.sim.street.scales import usual_ride
from zoo.sim.street.worlds import generate_world

FREE = StreetPrices(*[0.0] * len(fields(StreetPrices)))
RATE = np.array([1.0, 1, 1, 7, 1, 1])


def test_each_price_charges_what_it_says():
    # Nodes lie 2 minutes apart, and boarding takes 1. One of two vehicles, which is half the fleet, fetches a rider at
    # node 0 for node 2. A minute on, it is offered an order from node 1 to node 3 that has waited for half a minute.
    city = street(6, origin_rate=np.tile(RATE, (144, 1)))
    simulator = episode(city, orders_of((0.5, 0, 2), (1.5, 1, 3)), [0, 5], capacity=4, least_pickup_min=0)
    simulator.step(decision([(0, 0)]))
    observation, ride = simulator.observe(), usual_ride(city)
    (pair,) = np.flatnonzero(observation.pairs.vehicle == 0)
    nearby = np.exp(-np.abs(np.arange(6)[:, None] - np.arange(6))) @ RATE
    demand = nearby / np.average(nearby, weights=RATE) + 0.1
    expected_min = {
        "route": -3 / 2 * np.log(2) / np.log(501),  # one more boarding and one more edge, and one order waits
        "delay": -1 / 2,  # the first rider waits for the second to board
        "pickup": -2,
        "remote": (2 * (9 - 3) / 12) / 2,  # 9 of the 12 orders come 2 minutes nearer, and 3 lie as much farther
        "place": ride.minutes * np.log(demand[3] / demand[2]) / 2,
        "bonus": ride.minutes,
        "urgency": ride.minutes * 0.5 / 5,
    }
    for name, minutes in expected_min.items():
        score = StreetTimePriced(replace(FREE, **{name: 1.0})).score(observation, np.random.default_rng(0))
        assert score[pair] - observation.pairs.reward[pair] == pytest.approx(ride.fare_per_min * minutes, 1e-4), name


def test_it_beats_nearest_in_a_world_that_it_was_not_tuned_on_and_in_any_currency():
    city, scenario, day = generate_world(10_021)
    scenario = replace(scenario, capacity=4, vehicles=40, demand=1.0, start_minute=960, minutes=180)

    def profit(name, city, scenario, day):
        return play(zoo.load(name, city, scenario), scenario, city, day, 0)[0].metrics["profit"]

    priced = profit("time_priced", city, scenario, day)
    assert priced > 1.03 * profit("nearest", city, scenario, day)
    dearer = replace(city, tariff=Tariff(*(1024 * np.array(list(vars(city.tariff).values())))))
    in_cents = replace(day, price=1024 * day.price, quote=1024 * day.quote)
    assert profit("time_priced", dearer, replace(scenario, km_cost=1024 * scenario.km_cost), in_cents) == pytest.approx(
        1024 * priced, rel=0.01
    )


def test_it_joins_the_default_comparison_where_there_are_several_seats():
    assert "time_priced" in zoo.load_scenario("street", capacity=2).references
    assert "time_priced" not in zoo.load_scenario("street").references
    assert isinstance(zoo.load("time_priced", scenario=zoo.load_scenario("street", capacity=2)), StreetTimePriced)
    assert zoo.load("time_priced").task == "pooling"
