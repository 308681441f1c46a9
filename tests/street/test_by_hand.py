"""Cases worked out on paper. Nodes lie in a row, 1 km and 2 minutes apart, and boarding takes 1 minute."""

from dataclasses import replace

import numpy as np
import pytest

from tests.pooling.towns import street
from tests.street.towns import decision, episode, orders_of, play, wait
from zoo.errors import ZooError
from zoo.sim.fleet.engine import Engine
from zoo.sim.fleet.pairs import Assignment, Moves
from zoo.sim.fleet.records import PickupTimes
from zoo.sim.scenarios import load_scenario

ROW = street()


def times(outcome):
    return np.column_stack([outcome.assigned_min, outcome.pickup_min, outcome.dropoff_min]).tolist()


def test_one_ride_and_one_lost_order():
    simulator = episode(ROW, orders_of((0.5, 2, 5), (1, 11, 0)), [0, 0])
    outcome = play(simulator)
    assert times(outcome)[0] == [1, 5, 12] and outcome.vehicle[1] == -1
    assert outcome.metrics == pytest.approx(
        {
            "profit": 10 - 0.5 * 5,
            "income": 10,
            "service_rate": 0.5,
            "cancel_rate": 0,
            "wait_min": 4.5,
            "wait_p95_min": 4.5,
            "within_5_min": 0.5,
            "within_10_min": 0.5,
            "pickup_min": 4,
            "km": 5,
            "empty_share": 0.4,
            "occupancy": 7 / 120,
            "shift_hours": 2,
            "hourly_earnings": 3.75,
            "hourly_earnings_sd": 3.75,
        }
    )
    assert simulator.profit == 7.5


@pytest.mark.parametrize(("step_s", "assigned"), [(5, 25 / 60), (30, 0.5), (120, 2)])
def test_a_pickup_within_a_node_takes_half_a_minute(step_s, assigned):
    outcome = play(episode(ROW, orders_of((0.4, 3, 3)), [3], step_s=step_s))
    assert times(outcome)[0] == pytest.approx([assigned, assigned + 0.5, assigned + 1.5])


def test_the_pickup_may_be_eight_minutes_away():
    assert episode(ROW, orders_of((0, 4, 0), (0, 5, 0)), [0]).observe().pairs.order.tolist() == [0]


@pytest.mark.parametrize(("start", "vehicle"), [(6, 0), (6.1, -1)])
def test_an_order_waits_five_minutes_for_a_shift_to_begin(start, vehicle):
    assert play(episode(ROW, orders_of((1, 0, 1)), [0], [(start, 60)])).vehicle.tolist() == [vehicle]


def test_a_vehicle_takes_its_next_order_in_the_step_in_which_it_comes_free():
    outcome = play(episode(ROW, orders_of((0, 0, 1), (1, 2, 3)), [0]))
    assert times(outcome) == [[1, 1.5, 4.5], [4, 6.5, 9.5]]


def test_a_last_ride_outlasts_its_shift_and_counts_as_work():
    outcome = play(episode(ROW, orders_of((59, 0, 5), (70, 5, 0)), [0], [(0, 60)], minutes=90))
    assert times(outcome)[0] == [60, 60.5, 71.5] and outcome.vehicle.tolist() == [0, -1]
    assert outcome.metrics["hourly_earnings"] == pytest.approx(7.5 * 60 / 71.5) and outcome.metrics["shift_hours"] == 1


def test_a_ride_slows_down_in_the_next_hour():
    city = street(factor=np.array([1] + [2] * 23))
    # It boards until 56.5, begins three edges of 2 minutes by the decision at 61, and then drives two of 4.
    assert times(play(episode(city, orders_of((54, 0, 5)), [0], minutes=120))) == [[55, 55.5, 70.5]]


@pytest.mark.parametrize(
    ("recorded", "is_used", "aboard"), [(20, True, 20), (2, True, 2), (np.nan, True, 7), (20, False, 7)]
)
def test_a_ride_takes_its_recorded_time(recorded, is_used, aboard):
    outcome = play(episode(ROW, orders_of((0, 0, 3), ride_min=[recorded]), [0], recorded_durations=is_used))
    assert times(outcome)[0] == pytest.approx([1, 1.5, 1.5 + aboard]) and outcome.metrics["km"] == 3


def test_a_moving_vehicle_finishes_its_edge_and_turns_to_its_rider():
    simulator = episode(ROW, orders_of((3, 1, 0)), [0])
    simulator.step(decision(moves=[(0, 9)]))
    seen = wait(simulator, 2)
    assert (seen.vehicles.node[0], seen.vehicles.ready_min[0], seen.plan.heading[0]) == (2, 1, 9)
    assert simulator.profit == -1 and seen.pairs.pickup_min.tolist() == [3]
    outcome = play(simulator)
    assert times(outcome) == [[4, 7, 10]] and outcome.metrics["profit"] == 10 - 0.5 * 4


@pytest.mark.parametrize(("options", "km"), [({}, 9), ({"shifts": [(0, 5.5)]}, 2), ({"minutes": 7}, 3)])
def test_a_move_ends_at_its_node_or_with_the_shift_or_the_day(options, km):
    simulator = episode(ROW, orders_of(), [0], **options)
    simulator.step(decision(moves=[(0, 9)]))
    assert play(simulator).metrics["profit"] == -0.5 * km


def test_the_cancellation_curve():
    km, rules = np.array([0, 1, 2, 7]), load_scenario("street", cancellation=True).resolve(ROW)
    np.testing.assert_allclose(rules.cancel_probability(km), [0.029, 0.06139, 0.12997, 0.12997], atol=1e-5)
    assert not load_scenario("street").resolve(ROW).cancel_probability(km).any()


def test_a_cancelled_order_is_gone_and_its_vehicle_stays():
    simulator = episode(ROW, orders_of((0, 1, 2), (0, 10, 9)), [0, 11], luck=[0.061, 0.062])
    assert simulator.step(decision([(0, 0), (1, 1)])).tolist() == [0, 10]
    assert not len(simulator.observe().orders) and simulator.observe().movable.tolist() == [True, False]
    outcome = play(simulator)
    assert outcome.cancelled.tolist() == [True, False] and outcome.vehicle.tolist() == [-1, 1]
    assert (outcome.metrics["cancel_rate"], outcome.metrics["km"]) == (0.5, 2)


def busy_street():
    """Vehicles 0 and 1 are free, 2 has a pick-up pending, 3 a long ride, and 4 is off shift. Two orders wait."""
    orders = orders_of((0, 3, 0), (0, 0, 9), (1, 1, 2), (1, 9, 2))
    simulator = episode(ROW, orders, [0] * 5, [(0, 60)] * 4 + [(30, 60)], luck=[0.5] * 4)
    simulator.step(decision([(2, 0), (3, 1)]))
    return simulator


@pytest.mark.parametrize(
    ("illegal", "message"),
    [
        (decision([(0, 0), (0, 1)]), "one order a step"),
        (decision([(0, 0), (1, 0)]), "given to two vehicles"),
        (decision([(0, 0), (1, 1)]), "order 1 to vehicle 1: the pick-up is over 8 minutes away"),
        (decision([(2, 0)]), "vehicle 2: .* has a pick-up pending"),
        (decision([(3, 0)]), "vehicle 3: .* does not come free"),
        (decision([(4, 0)]), "vehicle 4: the vehicle is off shift"),
        (decision([(5, 0)]), "no vehicle 5"),
        (decision([(0, -1)]), "no order -1"),
        (decision([(0, 0)], [(0, 3)]), "move of vehicle 0: it already has an order"),
        (decision([(0, 0)], [(1, 3), (1, 4)]), "move of vehicle 1: it already has"),
        (decision([(0, 0)], [(1, 3), (2, 3)]), "move of vehicle 2: .* has a rider"),
        (decision([(0, 0)], [(3, 3)]), "move of vehicle 3: .* has a rider"),
        (decision([(0, 0)], [(4, 3)]), "move of vehicle 4: it is off shift"),
        (decision([(0, 0)], [(1, 12)]), "no node 12"),
        (Assignment([0], [0], moves=Moves([1], [2.5])), "whole numbers"),
        (Assignment([0], [0], moves=Moves([1], [2, 3])), "1 vehicles for 2 nodes"),
    ],
)
def test_an_illegal_decision_is_refused_and_changes_nothing(illegal, message):
    simulator = busy_street()
    with pytest.raises(ZooError, match=message):
        simulator.step(illegal)
    outcome, untouched = play(simulator), play(busy_street())
    np.testing.assert_equal((times(outcome), outcome.metrics), (times(untouched), untouched.metrics))


def test_a_finished_day_takes_no_more_steps():
    play(simulator := busy_street())
    with pytest.raises(ZooError, match="over"):
        simulator.step(decision())


@pytest.mark.parametrize("minutes", [0.2, 7.3])
def test_given_times_decide_who_may_fetch_a_rider_and_when_they_arrive(minutes):
    day = orders_of((0, 6, 7))
    seen = replace(episode(ROW, day, [0, 6]).observe(), pickup_times=PickupTimes([0], [0], [minutes]))
    assert seen.pairs.vehicle.tolist() == [0]  # by road it is 12 minutes away, and the other stands there
    with pytest.raises(ZooError, match="has no given time"):
        seen.pairs_of(decision([(1, 0)]))
    engine = Engine(seen.city, day, np.ones(1), np.array([0, 6]), slots=2)
    engine.book(seen, seen.pairs, np.array([0]), now=1.0)
    for until in range(2, 20):
        engine.drive(seen.roads, float(until))
    assert (*engine.bookings.pickup, *engine.bookings.dropoff) == pytest.approx((1 + minutes, 4 + minutes))


@pytest.mark.parametrize(
    "fields", [{"step_s": 4}, {"step_s": 301}, {"idle": "roam"}, {"vehicles": 0}, {"vehicles": 5, "supply": 2}]
)
def test_a_bad_field_is_refused(fields):
    with pytest.raises(ZooError, match=f"scenario.{next(iter(fields))}"):
        load_scenario("street", **fields).resolve(ROW)


def test_a_node_that_the_city_lacks_is_refused_in_an_episode_and_in_a_changed_observation():
    with pytest.raises(ZooError, match="does not have"):
        episode(ROW, orders_of((0, 6, 7)), [0, -1])
    seen = episode(ROW, orders_of((0, 6, 7)), [0, 6]).observe()
    with pytest.raises(ZooError, match="does not have"):
        replace(seen, orders=replace(seen.orders, destination=[len(seen.city.grid)]))
