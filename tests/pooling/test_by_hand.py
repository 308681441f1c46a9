"""Cases worked out on paper, on a street with nodes 1 km and 2 minutes apart and 1 minute of boarding."""

from dataclasses import replace

import numpy as np
import pytest

from tests.pooling.towns import day_of, street
from zoo.errors import ZooError
from zoo.rules.pooling import Myopic, Nearest, TimePriced
from zoo.sim.fleet.pairs import Moves
from zoo.sim.fleet.records import PickupTimes
from zoo.sim.pooling import Assignment, Orders, PoolingObservation, PoolingPolicy, PoolingSimulator, Riders, Vehicles
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario

STREET = street(30)
NOTHING = Assignment([], [])


def simulate(day, nodes, **fields):
    return PoolingSimulator(STREET, load_scenario("pooling", **fields), day, 0, nodes)


def test_reward_and_metrics_of_a_shared_ride():
    simulator = simulate(day_of([0.5, 4.0], [1, 3], [21, 10]), [0])
    # At minute 1: pick-up in 2 minutes, then 1 + 40 aboard. 43 minutes are late, and 3 over the 40.
    assert simulator.step(Assignment([0], [0])) == pytest.approx([3 + 20 - 0.05 * 2 - 1 - 0.05 * 43 - 5 / 60 * 3])
    for _ in range(3):
        simulator.step(NOTHING)
    # At minute 5 the vehicle is halfway to node 2. Node 3 is 3 minutes away, and 1 + 14 more lead to node 10.
    observation = simulator.observe()
    assert (observation.vehicles.node[0], observation.vehicles.ready_min[0]) == (2, 1)
    assert (observation.plan.dropoff_min[0, 0], observation.riders.aboard_min[0, 0]) == (39, 2)
    # The first rider loses the minute of boarding and is still late.
    assert simulator.step(Assignment([0], [0])) == pytest.approx([3 + 7 - 0.05 * 3 - 1 - 0.05 * (18 + 1)])
    outcome = simulator.finish()
    assert (outcome.pickup_min.tolist(), outcome.dropoff_min.tolist()) == ([3, 8], [45, 23])
    assert outcome.metrics == pytest.approx(
        {
            "reward": 19.5 + 7.9,
            "income": 21,
            "service_rate": 1,
            "pickup_min": 2.5,
            "pickup_p95_min": 2.95,
            "delivery_min": (42 + 15) / 2,
            "detour_min": 0.5,
            "detour_p95_min": 0.95,
            "confirmation_min": 0.75,
        }
    )


def test_an_order_is_offered_five_times():
    simulator, ages = simulate(day_of([2.0], [1], [2]), [0]), []
    while not simulator.done:
        ages += simulator.observe().orders.age_min.tolist()
        simulator.step(NOTHING)
    assert ages == [1, 2, 3, 4, 5]
    with pytest.raises(ZooError, match="over"):
        simulator.step(NOTHING)


def test_an_observation_built_by_hand_has_a_plan_and_pairs():
    # Vehicle 0 carries a rider from node 0 to 6, 5 minutes in. Vehicle 1 must still fetch one from node 7 for node 9.
    riders = Riders([[1], [1]], [[0], [7]], [[6], [9]], [[8], [1]], [[5], [np.nan]])
    vehicles, orders = Vehicles([2, 5], [0.5, 0], [2, 2]), Orders([4], [8], [1], [9], [1])
    observation = PoolingObservation(STREET, load_scenario("pooling"), 0, vehicles, riders, orders)
    plan, pairs = observation.plan, observation.pairs
    assert (plan.available.tolist(), plan.pickup_min.tolist()) == ([True, False], [0, 4])
    assert (plan.empty_min.tolist(), plan.detour_min.tolist()) == ([8.5, 9], [[0.5], [0]])
    assert (pairs.pickup_min[0], pairs.added_min[0], pairs.busy_min[0], pairs.slot[0]) == (4.5, 14.5, 5, 1)
    assert pairs.allowed.tolist() == [[True], [False]]
    assert pairs.dense(pairs.pickup_min, fill=-1).tolist() == [[4.5], [-1]]
    for broken in (Vehicles([2, 30], [0, 0], [2, 2]), Vehicles([2, -1], [0, 0], [2, 2]), Vehicles([2], [0], [2])):
        with pytest.raises(ZooError, match=r"node|shape"):
            replace(observation, vehicles=broken)


@pytest.mark.parametrize(
    ("vehicle", "order", "cause"),
    [
        ([2, 2], [0, 1], "one order a step"),
        ([2, 0], [0, 0], "two vehicles"),
        ([1], [0], "pick-up pending"),
        ([2], [2], "too few free seats"),
        ([3], [0], "over 15 minutes"),
        ([0], [1], "detour"),
        ([4], [0], "no vehicle 4"),
        ([0], [-1], "no order -1"),
        ([0.5], [0], "whole numbers"),
        ([0, 2], [0], "2 vehicles for 1 orders"),
    ],
)
def test_an_illegal_assignment_is_refused_and_changes_nothing(vehicle, order, cause):
    day = day_of([0, 0, 1, 1, 1], [10, 14, 10, 4, 10], [20, 15, 12, 5, 11], passengers=[1, 1, 1, 1, 4])
    simulator = simulate(day, [10, 10, 10, 29], count_passengers=True)
    simulator.step(Assignment([0, 1], [0, 1]))
    with pytest.raises(ZooError, match=cause):
        simulator.step(Assignment(np.array(vehicle), np.array(order)))
    assert simulator.finish().vehicle.tolist() == [0, 1, -1, -1, -1]


@pytest.mark.parametrize(
    ("policy", "taken"),
    [(Nearest(), [0]), (Myopic(), [2]), (TimePriced(0.5, 0), [1]), (TimePriced(0, 0.6), [0]), (TimePriced(0, 9), [])],
)
def test_each_rule_prefers_its_own_order(policy, taken):
    # Pick-ups of 0, 2 and 12 minutes; busy for 3, 13 and 33; rewards 3.85, 7.25 and 10.75.
    observation = simulate(day_of([0, 0, 0], [0, 1, 6], [1, 6, 16]), [0]).observe()
    assert policy.act(observation, None).order.tolist() == taken


def test_a_policy_may_score_a_matrix_and_a_wrong_shape_is_named():
    class Fixed(PoolingPolicy):
        def score(self, observation, rng):
            return self.scores

    observation, policy = simulate(day_of([0, 0], [0, 1], [1, 6]), [0, 1, 29]).observe(), Fixed()
    policy.scores = [[0, 2], [-1, 1], [9, 9]]  # the last vehicle is out of reach
    assignment = policy.act(observation, None)
    assert (assignment.vehicle.tolist(), assignment.order.tolist(), assignment.score.tolist()) == ([0], [1], [2])
    policy.scores = [1, 2]
    with pytest.raises(ZooError, match=r"Fixed.score returned shape \(2,\)"):
        policy.act(observation, None)


def price_less_pickup(pairs, observation):
    return observation.orders.price[pairs.order] - pairs.pickup_min


@pytest.mark.parametrize("reward", [price_less_pickup, "tests.pooling.test_by_hand.price_less_pickup"])
def test_a_custom_reward_steers_myopic_and_is_what_is_earned(reward):
    outcome = rollout(simulate(day_of([0, 0], [1, 6], [2, 26]), [0], reward=reward, minutes=1), Myopic(), None)
    assert (outcome.vehicle.tolist(), outcome.metrics["reward"]) == ([0, -1], 10 - 2)


@pytest.mark.parametrize(
    ("reward", "cause"),
    [
        ("no_such_module.reward", "cannot import"),
        ("math.pi", "not a function"),
        (lambda pairs, observation: 1.0, "one finite number"),
        (lambda pairs, observation: pairs.reward * np.nan, "one finite number"),
    ],
)
def test_a_bad_reward_is_named(reward, cause):
    with pytest.raises(ZooError, match=cause):
        rollout(simulate(day_of([0], [1], [2]), [0], reward=reward), Myopic(), None)


def test_given_pickup_times_are_the_only_pairs_and_replace_the_roads():
    seen = simulate(day_of([0, 0], [1, 6], [2, 9]), [0, 1, 29]).observe()
    seen = replace(seen, pickup_times=PickupTimes([2, 0, 1], [1, 0, 1], [3, 7, 16]))  # the last is over the limit
    assert seen.pairs.dense(seen.pairs.pickup_min).tolist() == [[7, 0], [0, 0], [0, 3]]
    assert seen.pairs.reward.tolist() == pytest.approx([3 + 1 - 0.05 * (7 + 10), 3 + 3 - 0.05 * (3 + 10)])
    with pytest.raises(ZooError, match="no given time"):
        seen.pairs_of(Assignment([1], [0]))


def test_a_pooling_vehicle_cannot_be_moved():
    with pytest.raises(ZooError, match="stay put"):
        simulate(day_of([0], [1], [2]), [0]).step(Assignment([], [], moves=Moves([0], [3])))
