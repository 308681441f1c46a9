"""What must hold in every episode, whatever the policy, on the bundled Manhattan."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zoo.city import draw_days, load_city
from zoo.errors import ZooError
from zoo.rules.pooling import Myopic, Nearest, TimePriced
from zoo.sim.fleet import observation as fleet_observation
from zoo.sim.pooling import PoolingPolicy
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario

SLACK_MIN = 1e-3


class Random(PoolingPolicy):
    def score(self, observation, rng):
        return rng.normal(size=len(observation.pairs))


@pytest.fixture(scope="module")
def city():
    return load_city("manhattan")


@pytest.fixture(scope="module")
def day(city):
    day = draw_days(city, [0])[0]
    return replace(day, passengers=np.random.default_rng(0).integers(1, 5, len(day)))


def play(city, day, policy, seed=0, record=None, **fields):
    simulator = next(load_scenario("pooling", span_minutes=30, **fields).simulators(city, day, seed))
    return rollout(simulator, policy, np.random.default_rng(seed), record)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    policy=st.sampled_from([Random(), Nearest(), Myopic(), TimePriced()]),
    seed=st.integers(0, 100),
    fields=st.fixed_dictionaries(
        {
            "vehicles": st.integers(1, 150),
            "capacity": st.integers(1, 6),
            "count_passengers": st.booleans(),
            "orders_per_minute": st.sampled_from([20, 0.5, 60]),
            "start_minute": st.integers(0, 1400),
            "max_wait_min": st.sampled_from([5, 1, 2.5]),
            "max_pickup_min": st.sampled_from([15, 0, 4]),
            "max_detour_min": st.sampled_from([20, 0, 5]),
            "prune_above": st.sampled_from([2000, 0]),
        }
    ),
)
def test_orders_vehicles_seats_and_limits(city, day, policy, seed, fields):
    steps = []
    outcome = play(city, day, policy, seed, lambda *step: steps.append(step), **fields)
    orders, served = outcome.orders, outcome.vehicle >= 0
    assigned, pickup, dropoff = outcome.assigned_min, outcome.pickup_min, outcome.dropoff_min
    assert all((np.isfinite(times) == served).all() for times in (assigned, pickup, dropoff))
    assert sum(len(assignment) for _, assignment, _ in steps) == served.sum()
    assert outcome.metrics["reward"] == pytest.approx(sum(rewards.sum() for *_, rewards in steps))

    def within(minutes, most):
        return ((minutes[served] >= -SLACK_MIN) & (minutes[served] <= most + SLACK_MIN)).all()

    direct = city.travel.minutes(orders.origin, orders.destination, fields["start_minute"] // 60)
    assert within(assigned - orders.minute, fields["max_wait_min"])
    assert within(pickup - assigned, fields["max_pickup_min"])
    assert within(dropoff - pickup - direct, fields["max_detour_min"])

    seats = orders.passengers if fields["count_passengers"] else np.ones(len(orders))
    for step, (observation, _, _) in enumerate(steps):
        now = fields["start_minute"] + step + 1
        ages = now - orders.minute
        offered = (ages > 0) & (ages <= fields["max_wait_min"]) & ~(assigned < now)
        assert observation.orders.age_min.tolist() == ages[offered].tolist()
        riding = (assigned < now) & (dropoff > now)
        taken = np.bincount(outcome.vehicle[riding], seats[riding], fields["vehicles"])
        assert taken.tolist() == observation.riders.seats.sum(axis=1).tolist()
        assert taken.max() <= fields["capacity"]
        assert np.bincount(outcome.vehicle[riding & (pickup > now)]).max(initial=0) <= 1


def test_one_seed_gives_one_result_and_another_seed_another(city, day):
    first, again, other = (play(city, day, Random(), seed) for seed in (1, 1, 2))
    assert first.metrics == again.metrics != other.metrics
    np.testing.assert_array_equal(first.dropoff_min, again.dropoff_min)


def test_an_observation_is_a_snapshot_that_holds_all_its_pairs_need(city, day):
    kept = []

    def record(observation, *_):
        kept.append((observation, pickle.dumps((observation.vehicles, observation.riders, observation.orders))))

    play(city, day, Myopic(), record=record, vehicles=200)
    for observation, then in kept:
        assert pickle.dumps((observation.vehicles, observation.riders, observation.orders)) == then
        np.testing.assert_array_equal(replace(observation, elapsed_min=0).pairs.reward, observation.pairs.reward)
    with pytest.raises(ValueError, match="read-only"):
        observation.plan.available[0] = True


def test_the_rules_rank_as_their_names_promise(city, day):
    nearest, myopic, priced = (play(city, day, rule(), minutes=120).metrics for rule in (Nearest, Myopic, TimePriced))
    assert nearest["reward"] < myopic["reward"] < priced["reward"]
    assert nearest["pickup_min"] < myopic["pickup_min"]


def test_a_shortlist_holds_the_best_of_each_order_and_vehicle(city, day):
    pairs = next(load_scenario("pooling").simulators(city, day, 0)).observe().pairs
    merit = np.random.default_rng(0).random(len(pairs))
    matrix = pairs.dense(merit, fill=-1)
    expected = (matrix >= np.sort(matrix, axis=0)[-3]) | (matrix == matrix.max(axis=1, keepdims=True))
    assert (pairs.best(merit, per_order=3, per_vehicle=1).allowed == expected & pairs.allowed).all()


def test_pruning_keeps_true_pairs_and_nearly_all_of_a_steps_reward(city):
    scenario = load_scenario("pooling", vehicles=4000, orders_per_minute=500)
    simulator = next(scenario.simulators(city, draw_days(city, [0], scale=2)[0], 0))
    for _ in range(8):
        simulator.step(Myopic().act(simulator.observe(), None))
    pruned = simulator.observe().pairs
    full = replace(simulator.observe(), scenario=replace(scenario, prune_above=4000)).pairs
    assert len(pruned) < len(full) / 2
    np.testing.assert_array_equal(full.dense(full.reward)[pruned.vehicle, pruned.order], pruned.reward)
    assert pruned.assign(pruned.reward).score.sum() > 0.99 * full.assign(full.reward).score.sum()


def test_too_many_pairs_are_refused(city, day, monkeypatch):
    monkeypatch.setattr(fleet_observation, "MAX_PAIRS", 1000)
    with pytest.raises(ZooError, match="prune_above"):
        play(city, day, Myopic())
