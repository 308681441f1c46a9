"""The kernels against the plain-Python simulator, pair by pair and step by step."""

import numpy as np
import pytest

from tests.pooling.reference import Reference
from tests.pooling.towns import maze, random_day
from zoo.sim.pooling import PoolingSimulator
from zoo.sim.scenarios import load_scenario


@pytest.mark.parametrize("capacity", range(1, 7))
@pytest.mark.parametrize("count_passengers", [False, True])
def test_every_pair_reward_and_time_agrees(capacity, count_passengers):
    rng = np.random.default_rng([capacity, count_passengers])
    limits = {"max_pickup_min": 6, "max_detour_min": 4 * capacity, "late_after_min": 12, "excess_after_min": 14}
    scenario = load_scenario("pooling", minutes=40, capacity=capacity, count_passengers=count_passengers, **limits)
    city, start = maze(rng), 100
    orders, nodes = random_day(rng, city, 110, start, start + 40), rng.integers(14, size=7)
    simulator, reference = (kind(city, scenario, orders, start, nodes) for kind in (PoolingSimulator, Reference))
    fullest = 0
    while not simulator.done:
        observation, expected = simulator.observe(), reference.table()
        pairs, fullest = observation.pairs, max(fullest, observation.plan.riders.max())
        keys = list(zip(pairs.vehicle.tolist(), pairs.order.tolist(), strict=True))
        assert sorted(keys) == sorted(expected)
        rows = np.stack([pairs.reward, pairs.pickup_min, pairs.added_min, pairs.busy_min, pairs.late, pairs.slot], 1)
        np.testing.assert_allclose(rows, np.reshape([expected[key] for key in keys], (-1, 6)), atol=1e-4)
        assignment = pairs.assign(rng.normal(0.5, 1, len(pairs)))
        rewards = reference.step(assignment.vehicle, assignment.order)
        np.testing.assert_allclose(simulator.step(assignment), rewards, atol=1e-4)
    outcome = simulator.finish()
    for name in ("assigned", "pickup", "dropoff"):
        times = [getattr(reference, name).get(order, np.nan) for order in range(len(orders))]
        np.testing.assert_array_equal(getattr(outcome, f"{name}_min"), times)
    assert fullest >= (1 if count_passengers else min(capacity, 5))
