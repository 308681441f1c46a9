"""The sample of pairs that a policy is shown, and the order in which a hailing policy's orders are served."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from tests.pooling.towns import street
from tests.street.towns import decision, episode, maze, orders_of, play
from zoo.sim.hailing.policy import HailingPolicy
from zoo.sim.matching import match
from zoo.sim.pooling.policy import Nearest

ROW = street()


def listed(pairs):
    return list(zip(pairs.vehicle.tolist(), pairs.order.tolist(), strict=True))


@pytest.mark.parametrize("candidates", [1, 2, 6])
def test_the_sample_is_of_allowed_pairs_and_holds_each_orders_nearest_vehicle(candidates):
    rng = np.random.default_rng(candidates)
    city, rows = maze(rng, 30), np.column_stack([np.sort(rng.uniform(0, 40, 900)), rng.integers(30, size=(900, 2))])
    simulator = episode(city, orders_of(*rows), rng.integers(30, size=300), step_s=180, candidates=candidates)
    sizes = []

    def check(seen, assignment, rewards):
        sample, every = seen.pairs, replace(seen, scenario=replace(seen.scenario, candidates=300)).pairs
        assert len(set(listed(sample))) == len(sample) and set(listed(sample)) <= set(listed(every))
        soonest = [pairs.dense(pairs.pickup_min, np.inf).min(axis=0) for pairs in (sample, every)]
        np.testing.assert_array_equal(*soonest)
        sizes.append((len(sample), len(every)))

    play(simulator, record=check)
    assert np.divide(*np.sum(sizes, axis=0)) < 0.5


@pytest.mark.parametrize("vehicles", [19, 40, 100, 333])
def test_a_crowd_at_one_node_draws_on_every_vehicle_in_reach(vehicles):
    seen = episode(ROW, orders_of(*[(0, 2, 3)] * vehicles), np.arange(vehicles) % 5).observe()
    assert len(Nearest().act(seen, np.random.default_rng(0))) == vehicles


def test_vehicles_at_one_node_take_turns():
    outcome = play(episode(ROW, orders_of(*[(2 * turn, 0, 0) for turn in range(100)]), [0] * 23, minutes=200))
    assert np.bincount(outcome.vehicle).max() <= 10


class Scored(HailingPolicy):
    def __init__(self, scores):
        self.scores = scores

    def score(self, observation, rng):
        return np.array(self.scores, float)


def first_matches(nodes, origins, scores):
    simulator = episode(ROW, orders_of(*[(0, origin, 0) for origin in origins]), nodes)
    return sorted(listed(simulator.player(Scored(scores)).act(simulator.observe(), np.random.default_rng(0))))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_hailing_policys_scores_say_who_comes_first_and_not_which_vehicle_goes(scale):
    low, high = -2 * scale, -scale
    assert first_matches([0], [0, 4], [low, high]) == [(0, 1)]
    assert first_matches([0], [4, 1], [low, low]) == [(0, 1)]
    assert first_matches([0, 3], [1, 2], [low, high]) == first_matches([0, 3], [1, 2], [high, low]) == [(0, 0), (1, 1)]
    # The favourite gives up the vehicle beside it, which alone can reach the other order.
    assert first_matches([4, 8], [4, 0], [high, low]) == [(0, 1), (1, 0)]


def test_only_minus_infinity_leaves_an_order_beside_a_free_vehicle():
    assert sorted(order for _, order in first_matches([0, 0, 0], [0, 0, 0], [-1e300, -np.inf, 0])) == [0, 2]


def test_a_hailing_policy_may_be_asked_when_no_vehicle_is_free():
    simulator = episode(ROW, orders_of((0, 0, 9), (1, 0, 1)), [0])
    simulator.step(decision([(0, 0)]))
    assert play(simulator, Scored([1])).vehicle.tolist() == [0, -1]


@pytest.mark.parametrize("shape", [(30, 120), (120, 30), (60, 60)])
@pytest.mark.parametrize("ranks", [0, 2, 1000])
def test_matching_in_the_quickest_order_is_exact(shape, ranks):
    rng = np.random.default_rng(ranks)
    matrix = (800 * rng.integers(ranks + 1, size=shape[1]) + 6 - 8 * rng.random(shape)) * (rng.random(shape) < 0.08)
    row, column = rng.permutation(np.argwhere(matrix)).T
    chosen, gains = match(row, column, matrix[row, column], shape, any_ties=True), matrix.clip(0)
    assert len(set(row[chosen])) == len(set(column[chosen])) == len(chosen)
    best = gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert matrix[row[chosen], column[chosen]].sum() == pytest.approx(best, abs=1e-6)
