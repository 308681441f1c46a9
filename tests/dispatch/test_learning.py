"""A policy that learns while it dispatches learns from a service what it does from the simulator."""

import numpy as np
import pytest

import zoo
from tests.dispatch.street import CITY, NOW, order, vehicle
from zoo.rules.street import POLARB_GAMMA, POLARB_STEP


def test_polarb_learns_from_a_vehicle_that_waits_and_only_once_a_decision():
    policy, cars = zoo.load("polarb", CITY, "street").for_episode(), [vehicle(1, 0)]
    policy.table[:] = 10
    policy.reposition(cars, [order("a", 0, 1)], NOW)
    assert (policy.table == 10).all()
    matches = policy.dispatch(cars, [], NOW)
    assert matches.empty and not matches.attrs["unmatched"]
    assert policy.table[policy.tiles[0]] == pytest.approx(10 * (1 - POLARB_STEP * (1 - POLARB_GAMMA)))
    assert (np.delete(policy.table, policy.tiles[0]) == 10).all()
