"""Where each vehicle was when, worked out from a finished episode."""

from dataclasses import replace
from typing import Any

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.evaluation.report.activity import KEY_SPAN_MIN
from zoo.sim.journal import Journal
from zoo.sim.protocol import Outcome


def vehicle_xy_km(city: City, outcome: Outcome, vehicle: Ints, minute: Floats) -> Floats:
    """[..., 2] km east and north, for arguments that broadcast.

    Between two known places, a vehicle follows the fastest path at an even pace.
    """
    known_key, known_node = _known_places(outcome)
    key = vehicle * KEY_SPAN_MIN + minute
    before = known_key.searchsorted(key.ravel(), "right") - 1
    after = np.minimum(before + 1, len(known_key) - 1)
    after = np.where(known_key[after] // KEY_SPAN_MIN == known_key[before] // KEY_SPAN_MIN, after, before)
    share_left = (known_key[after] - key.ravel()).clip(0) / (known_key[after] - known_key[before]).clip(1e-9)

    drive_min, next_hop, xy_km = city.travel.drive_min, city.travel.next_hop, city.grid.xy_km
    node, goal = known_node[before], known_node[after]
    left_min = share_left * drive_min[node, goal]
    walking = np.flatnonzero(node != goal)
    while len(walking):
        hop = next_hop[node[walking], goal[walking]]
        has_passed = drive_min[hop, goal[walking]] > left_min[walking]
        walking = walking[has_passed]
        node[walking] = hop[has_passed]
    hop = next_hop[node, goal]
    along = (drive_min[node, goal] - left_min) / (drive_min[node, goal] - drive_min[hop, goal]).clip(1e-9)
    return (xy_km[node] + along[:, None] * (xy_km[hop] - xy_km[node])).reshape(*key.shape, 2)


def with_a_vehicle_for_each_ride(outcome: Outcome) -> Outcome:
    """For a task that tracks no vehicles: each is on shift for one ride."""
    served = np.flatnonzero(np.isfinite(outcome.pickup_min))
    vehicle, fleet, zeros = np.full(len(outcome.orders), -1), np.arange(len(served)), np.zeros(len(served))
    vehicle[served] = fleet
    shifts = outcome.pickup_min[served], outcome.dropoff_min[served]
    journal = Journal(fleet, outcome.orders.origin[served], zeros, zeros, zeros > 0, *shifts)
    return replace(outcome, vehicle=vehicle, journal=journal)


def _known_places(outcome: Outcome) -> tuple[Floats, Ints]:
    """[places] ascending keys of a vehicle and a minute, and the node where that vehicle then was."""
    journal, orders, served = outcome.journal, outcome.orders, outcome.vehicle >= 0
    assert journal is not None
    parts: tuple[Any, ...] = (
        (journal.vehicle, journal.ready_min, journal.node),
        (journal.vehicle, np.maximum(journal.ready_min, journal.told_min), journal.node),
        (outcome.vehicle[served], outcome.pickup_min[served], orders.origin[served]),
        (outcome.vehicle[served], outcome.dropoff_min[served], orders.destination[served]),
    )
    vehicle, minute, node = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    key = vehicle * KEY_SPAN_MIN + minute
    in_order = np.argsort(key, kind="stable")
    return key[in_order], node[in_order]
