"""Targets, losses and prices against values worked out on paper, and against brute force."""

import math
from itertools import permutations

import numpy as np
import pytest
import torch
from torch import tensor

from zoo.learners.pooling import losses as td
from zoo.learners.pooling.prices import order_prices
from zoo.nets.segments import Segments
from zoo.sim.matching import match


def test_lambda_returns_skip_the_steps_in_which_a_vehicle_is_busy():
    # Vehicle 0 decides at steps 0, 2 and 3; vehicle 1 at steps 0 and 1.
    agents, reward = [[0, 1], [1], [0], [0]], [[4, 0], [3], [2], [9]]
    q, value = [[0, 0], [5], [7], [1]], [[0, 0], [6], [8], [20]]
    returns = td.lambda_returns(*([np.array(x) for x in own] for own in (agents, reward, q, value)), 0.5, 0.8)
    at_two = 2 + 0.5 * 20
    at_zero = 4 + 0.5**2 * (8 + 0.8 * (at_two - 7))
    np.testing.assert_allclose(np.concatenate(returns), [at_zero, 0.5 * 6, np.nan, at_two, np.nan])


def test_returns_are_discounted_by_the_minute_and_every_vehicle_pays_the_average():
    # Vehicle 0 decides twice in minute 0 and again in minute 3. In minute 1 only vehicle 1 does.
    agents = [np.array([agent]) for agent in (0, 0, 1, 0)]
    reward, q, value = ([np.array([x]) for x in own] for own in ([1.0, 1, 1, 1], [0.0] * 4, [9.0, 5, 7, 16]))
    returns = td.lambda_returns(agents, reward, q, value, 0.5, 0.0, [0, 0, 1, 3], np.array([0, 0.5, 1, 4]))
    assert returns[0] == pytest.approx(1 + 5 - 0.5)
    assert returns[1] == pytest.approx(1 + 0.5 * (-1 + 0.25 * (16 - 4)))


def test_an_order_that_is_left_is_worth_its_next_price():
    found = td.order_returns(np.array([7, 3, 9, 1]), np.array([5, 7, 1]), np.array([0.5, 2.0, 4.0], np.float32))
    assert found.tolist() == [2, 0, 0, 4]
    assert td.order_returns(np.array([0]), np.zeros(0, int), np.zeros(0, np.float32)).tolist() == [0]


def test_td_loss_sums_the_twins_and_ignores_missing_targets():
    q = tensor([[1.0, 5.0, 2.0], [0.0, 5.0, 4.0]], requires_grad=True)
    loss = td.td_loss(q, tensor([2.0, math.nan, 4.0]))
    loss.backward()
    assert loss.item() == (1 + 4) / 2 + (4 + 0) / 2
    assert q.grad.tolist() == [[-1, 0, -2], [-2, 0, 0]]
    assert td.td_loss(torch.zeros(2, 0), torch.zeros(0)) == 0


@pytest.mark.parametrize(("shared_weight", "expected"), [(1.0, (1 + 9 + 16) / 3), (0.0, (1 + 1 + 0) / 3)])
def test_vehicle_loss_discounts_the_error_that_a_frame_shares(shared_weight, expected):
    q, target = tensor([1.0, 3.0, 4.0, 7.0]), tensor([0, 0, 0, math.nan])
    loss = td.vehicle_loss(q, target, Segments.of(np.array([2, 0, 2])), shared_weight)
    assert loss.item() == pytest.approx(expected)


def best_total(scores):
    """By brute force; `scores` has no more columns than rows, and none below zero."""
    rows, columns = scores.shape
    return max(scores[list(picked), range(columns)].sum() for picked in permutations(range(rows), columns))


@pytest.mark.parametrize("seed", range(12))
def test_a_pairs_score_less_its_price_is_the_vehicles_marginal_worth(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 5, 2))
    scores = rng.uniform(-2, 6, shape)
    vehicle, order = np.nonzero(rng.random(shape) < 0.8)
    best = match(vehicle, order, scores[vehicle, order], shape)
    lowest, middle = (order_prices(vehicle, order, scores[vehicle, order], best, shape, height) for height in (0, 0.5))

    table = np.zeros((5, shape[1]))
    table[vehicle, order] = scores[vehicle, order].clip(min=0)
    for i, j in zip(vehicle[best], order[best], strict=True):
        without, with_copy = np.delete(table, i, axis=0), np.vstack([table, table[i]])
        assert scores[i, j] - lowest[j] == pytest.approx(best_total(table) - best_total(without), abs=1e-4)
        assert scores[i, j] - middle[j] == pytest.approx((best_total(with_copy) - best_total(without)) / 2, abs=1e-4)
    assert not np.delete(lowest + middle, order[best]).any()
