"""Fleet status, moves and positions, against a day worked by hand and against what the simulator showed as it ran."""

import numpy as np
import pytest

from tests.pooling.towns import street
from tests.street.towns import Erratic, decision, episode, orders_of, play, random_episode, wait
from zoo.evaluation.report.activity import OFF_SHIFT, Activity, driven_moves
from zoo.evaluation.report.tracks import vehicle_xy_km
from zoo.sim.fleet.routes import DROPOFF, MOVE, NO_STOP, PICKUP

CITY = street()  # 2 minutes a hop, and 1 to board
RIDER, FETCHING, MOVING, IDLE = range(4)


@pytest.fixture(scope="module")
def by_hand():
    """Vehicle 0 fetches from minute 1 to 5, and carries until 10. Vehicle 1 moves from 1 to 7, and works until 20.5.

    In minute 2 its move to node 7 is lengthened to node 8.
    """
    simulator = episode(CITY, orders_of((0.5, 2, 4)), [0, 5], shifts=[(0, 60), (0, 20.5)])
    simulator.step(decision([(0, 0)], moves=[(1, 7)]))
    simulator.step(decision(moves=[(1, 8)]))
    wait(simulator, 58)
    return simulator.finish()


def test_status_of_a_day_worked_by_hand(by_hand):
    status = Activity.simulated(by_hand, driven_moves(by_hand.journal)).by_minute()
    assert status.sum(axis=0).tolist() == [5, 4, 6, 65.5]
    assert status[[0, 1, 5, 7, 10, 20, 21, 60]].tolist() == [
        *([0, 0, 0, 2], [0, 1, 1, 0], [1, 0, 1, 0], [1, 0, 0, 1]),
        *([0, 0, 0, 2], [0, 0, 0, 1.5], [0, 0, 0, 1], [0, 0, 0, 0]),
    ]


def test_a_move_that_is_changed_on_its_way_is_one_move(by_hand):
    spans, origin, destination = driven_moves(by_hand.journal)
    assert np.array([*spans, origin, destination]).T.tolist() == [[1, 1, 7, 5, 8]]


def test_positions_follow_the_path(by_hand):
    xy = CITY.grid.xy_km
    found = vehicle_xy_km(CITY, by_hand, np.arange(2), np.array([[0.5], [2], [5], [30]]))
    halfway = [(xy[node] + xy[node + 1]) / 2 for node in (0, 5)]
    np.testing.assert_allclose(found, [xy[[0, 5]], halfway, xy[[2, 7]], xy[[4, 8]]], atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_states_and_places_are_those_that_the_policy_saw(seed):
    """Just before each decision. A vehicle that is stopped on an edge drives to its end, which no observation shows."""
    (simulator, _), steps = random_episode(seed, 48), []
    outcome = play(simulator, Erratic(), lambda seen, *_: steps.append(seen))
    activity, fleet = Activity.simulated(outcome, driven_moves(outcome.journal)), np.arange(12)
    compared = set()
    for seen in steps:
        kind, vehicles = seen.stops.kind[:, 0], seen.vehicles
        expected = np.select(
            [kind == DROPOFF, kind == PICKUP, kind == MOVE, vehicles.capacity > 0],
            [RIDER, FETCHING, MOVING, IDLE],
            OFF_SHIFT,
        )
        stands = (kind == NO_STOP) & (vehicles.ready_min == 0)
        is_clear = stands | (kind != NO_STOP)
        assert activity.state_at(fleet, np.array(seen.minute - 1e-6))[is_clear].tolist() == expected[is_clear].tolist()
        found = vehicle_xy_km(simulator.city, outcome, fleet, np.array(seen.minute))
        np.testing.assert_allclose(found[stands], simulator.city.grid.xy_km[vehicles.node[stands]], atol=1e-6)
        compared |= set(expected[is_clear])
    assert compared >= {RIDER, FETCHING, MOVING, IDLE}
