"""The compiled feature tables, against the same columns in plain NumPy."""

import numpy as np
import pytest

from tests.triple_bert.cases import CITY, observations
from zoo.features.places import place_features, zone_of_nodes
from zoo.features.pooling import View


@pytest.fixture(scope="module", params=[2, 7])
def shown(request):
    seen, view = observations(vehicles=25)[request.param], View(zones=3, whole_fleet=True)
    pairs = view.candidates(seen)
    assert len(pairs) and seen.plan.riders.any()
    return seen, pairs, view.frame(seen, pairs)


def assert_columns(table, *columns):
    np.testing.assert_array_equal(table, np.column_stack(columns).astype(np.float32))


def test_a_vehicles_row_holds_its_places_and_its_plan(shown):
    seen, _, frame = shown
    places, plan = place_features(CITY, seen.hour), seen.plan
    assert_columns(
        frame.vehicles[:, :-5],
        places[seen.vehicles.node],
        places[plan.end_node],
        np.minimum(plan.free_seats, 4) - 2,
        plan.riders == 0,
        plan.pickup_min / 10,
        np.minimum(seen.vehicles.ready_min, 10) / 2,
        plan.empty_min / 10 - 1,
        plan.detour_min.max(axis=1, initial=0) / 10,
    )
    assert frame.vehicles[:, -1] == pytest.approx(4 * plan.available.mean() - 2)


def test_a_riders_row_holds_the_destination_and_the_minutes(shown):
    seen, _, frame = shown
    left, riders = seen.plan.dropoff_min, seen.riders
    minutes = (x.ravel() / 20 for x in (left, left + riders.assigned_min, seen.plan.detour_min))
    assert_columns(frame.riders.reshape(-1, 5), CITY.grid.unit_xy[riders.destination.ravel()], *minutes)


def test_a_pairs_row_holds_what_it_brings_and_the_plan_that_it_leaves(shown):
    seen, pairs, frame = shown
    plan, vehicle, order = seen.plan, pairs.vehicle, pairs.order
    end, goal, is_last = plan.end_node[vehicle], seen.orders.destination[order], pairs.slot == plan.riders[vehicle]
    assert_columns(
        frame.pairs,
        place_features(CITY, seen.hour)[np.where(is_last, goal, end)],
        pairs.reward / 5 - 1,
        pairs.pickup_min / 5 - 1,
        pairs.added_min / 10 - 2,
        pairs.busy_min / 10 - 1,
        (pairs.added_min - pairs.pickup_min - seen.order_direct_min[order]) / 10,
        (plan.empty_min[vehicle] + pairs.busy_min) / 10 - 2,
        CITY.travel.drive_min[end, goal] / 10 - 1,
        pairs.late,
        is_last,
        pairs.slot == 0,
        plan.free_seats[vehicle] == seen.orders.seats[order],
    )


def test_a_zones_row_counts_its_vehicles_and_orders(shown):
    seen, _, frame = shown
    plan, orders, is_in = seen.plan, seen.orders, np.eye(3)[zone_of_nodes(CITY, 3)]
    is_idle, is_soon, is_new = plan.riders == 0, plan.empty_min < 15, orders.age_min <= 1
    counts = np.vstack(
        [
            [is_idle, plan.available & ~is_idle, plan.free_seats / 2, plan.pickup_min / 5] @ is_in[seen.vehicles.node],
            [is_soon & ~is_idle, ~is_soon] @ is_in[plan.end_node],
            [4 * is_new, 2 * ~is_new] @ is_in[orders.origin],
            2 * is_in[orders.destination].sum(axis=0),
        ]
    )
    np.testing.assert_allclose(frame.zones[:, -9:], np.log1p(np.minimum(4 * counts.T * 3 / 25, 40)) - 0.5, atol=1e-6)
