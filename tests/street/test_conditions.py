"""Quotes and harder conditions, on a row of nodes 1 km and 2 minutes apart, where boarding takes 1 minute."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.pooling.towns import street
from tests.street.towns import decision, episode, orders_of, play
from zoo.city import place_trips
from zoo.errors import ZooError
from zoo.rules.pooling import Myopic, RandomPairs
from zoo.sim.street.conditions import with_more_orders

ROW = street()
MANY = orders_of(*[(minute / 4, 3, 5) for minute in range(2000)])


def times(outcome):
    return np.column_stack([outcome.assigned_min, outcome.pickup_min, outcome.dropoff_min]).tolist()


def played(policy=None, **fields):
    """Every order has a vehicle to itself."""
    scenario = zoo.load_scenario("street", vehicles=4000, minutes=510, idle="park", max_pickup_min=30, **fields)
    return play(scenario.simulator(ROW, MANY, 3), policy)


@pytest.mark.parametrize(("upfront", "order", "paid"), [(False, 0, 10), (True, 1, 11)])
def test_a_policy_sees_the_quote_and_the_fleet_is_paid_the_meter(upfront, order, paid):
    day = replace(orders_of((0, 2, 4), (0, 2, 0)), quote=np.array([8.0, 6.0]))
    simulator, rewards = episode(ROW, day, [2], upfront_prices=upfront, minutes=3), []
    outcome = play(simulator, Myopic(), lambda observation, assignment, earned: rewards.extend(earned))
    assert np.flatnonzero(outcome.vehicle >= 0).tolist() == [order]
    assert outcome.metrics["profit"] == simulator.profit == sum(rewards) == paid - 0.5 * 2


@pytest.mark.parametrize(("column", "is_known"), [("fare_amount", False), ("base_passenger_fare", True)])
def test_only_prices_that_were_fixed_in_advance_are_known(column, is_known):
    ends = {
        "pickup_latitude": 40.75,
        "pickup_longitude": -73.98,
        "dropoff_latitude": 40.77,
        "dropoff_longitude": -73.96,
    }
    table = pd.DataFrame({"pickup_datetime": ["2025-01-01 10:00", "2025-01-01 10:01"], column: [9.0, 31.0]} | ends)
    (day,) = place_trips(zoo.load_city("manhattan"), zoo.read_trips(table))
    quotes = zoo.load_scenario("street").quotes(day)
    assert day.price.tolist() == [9, 31]
    assert quotes.tolist() == [9, 31] if is_known else quotes[0] == quotes[1]


@pytest.mark.parametrize("capacity", [1, 4])
@pytest.mark.parametrize(
    ("fields", "expected"), [({"pickup_delay_min": 2}, [1, 7, 14]), ({"slowdown": 1.5}, [1, 7, 17.5])]
)
def test_delays_happen_and_are_not_announced(fields, expected, capacity):
    simulator = episode(ROW, orders_of((0.5, 2, 5)), [0], capacity=capacity, **fields)
    assert simulator.observe().pairs.pickup_min.tolist() == [4]
    assert times(play(simulator)) == [pytest.approx(expected)]


def test_a_move_is_slowed_too():
    simulator = episode(ROW, orders_of(), [0], slowdown=1.5)
    simulator.step(decision(moves=[(0, 1)]))
    assert simulator.observe().vehicles.ready_min.tolist() == [2]


def test_noise_is_log_normal_and_the_same_for_every_policy():
    own, other = (played(policy, noise=0.25) for policy in (None, RandomPairs()))
    ride_min = own.dropoff_min - own.pickup_min
    assert ride_min.mean() == pytest.approx(5, rel=0.02) and np.log(ride_min).std() == pytest.approx(0.25, rel=0.06)
    np.testing.assert_allclose(other.dropoff_min - other.pickup_min, ride_min, atol=1e-4)


def test_a_rejected_pair_is_not_offered_again():
    simulator = episode(ROW, orders_of((0, 2, 5)), [2, 0], rejection=0.5)
    simulator.luck.rejections[:] = 1
    assert simulator.step(decision([(0, 0)])).tolist() == [0]
    assert simulator.observe().pairs.vehicle.tolist() == [1]
    with pytest.raises(ZooError, match="excluded"):
        simulator.step(decision([(0, 0)]))
    assert times(play(simulator)) == [[2, 6, 13]]


def test_a_tenth_of_the_offers_is_rejected():
    steps_late = np.floor(played(rejection=0.1).assigned_min - MANY.minute - 1e-9)
    assert np.mean(steps_late > 0) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("ids", [np.arange(2000), np.arange(2000).astype(str).astype(object)])
def test_further_orders_join_the_days_own(ids):
    day = replace(MANY, order_id=ids)
    fuller = with_more_orders(day, 0.3, np.random.default_rng(0))
    assert len(set(fuller.order_id)) == len(fuller) == 2600 and (np.diff(fuller.minute) >= 0).all()
    assert np.array_equal(fuller.minute[pd.Series(fuller.order_id).isin(ids)], day.minute)


@pytest.mark.parametrize("kind", [np.int64, np.uint64, np.float64])
def test_a_further_order_takes_no_id_of_the_next_day(kind):
    fuller = with_more_orders(replace(MANY, order_id=np.arange(2000, dtype=kind)), 0.3, np.random.default_rng(0))
    assert fuller.order_id.dtype == kind and len(set(fuller.order_id)) == 2600
    assert not np.isin(fuller.order_id, np.arange(2000, 4000, dtype=kind)).any()
