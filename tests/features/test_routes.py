"""The view of routes, against routes worked out on paper and against what the simulators then drive.

The columns' scales are the view's own affair, so a column is only held to rise in a straight line with its figure.
"""

from dataclasses import replace

import numpy as np
import pytest

from tests.pooling.towns import day_of, maze, random_day, street
from tests.triple_bert.cases import CITY, TASKS, idle_fleet, observations, scenario_of, selected, view_of
from zoo.city import load_city
from zoo.city.tariff import Tariff
from zoo.errors import ZooError
from zoo.features.places import nearest_others, zone_of_nodes
from zoo.features.route_rows import ROUTE_COLUMNS
from zoo.features.routes import RIDER_COLUMNS, TRIP_COLUMNS, ZONE_COUNTS, usual_columns
from zoo.rules.pooling import Myopic
from zoo.sim.pooling import Assignment, Orders, PoolingObservation, Riders, Vehicles
from zoo.sim.rollout import rollout
from zoo.sim.street.scales import usual_ride

RNG = np.random.default_rng
EVERY_TABLE = {"zones": 4, "riders": 3, "neighbours": 2, "whole_fleet": True}
MAZE = maze(RNG(0))


def frame_of(observation, **settings):
    return view_of(observation.city, **EVERY_TABLE | settings).frame(observation, observation.pairs)


def by_name(table, names=ROUTE_COLUMNS):
    return dict(zip(names, table.T, strict=False))


def assert_shows(column, figures, name=""):
    slope, offset = np.polyfit(figures, column, 1)
    assert slope > 1e-3, name
    np.testing.assert_allclose(column, slope * np.array(figures) + offset, atol=1e-3, err_msg=name)


@pytest.mark.parametrize(
    ("task", "changes"),
    [
        ("pooling", {"count_passengers": True, "capacity": 6}),
        ("pooling_day", {"tau_s": 420}),
        ("street", {"least_pickup_min": 0, "fixed_pickup_min": 0, "capacity": 6}),
        ("street", {"least_pickup_min": 0, "fixed_pickup_min": 0, "capacity": 1}),
    ],
)
def test_a_pairs_row_is_that_of_its_vehicles_route_once_the_order_is_booked(task, changes):
    # These tell of the choice and not of the route. The orders around are counted before any is taken.
    of_the_choice = ("takes_order", "companion", "recent_requests")
    same = [name for name in ROUTE_COLUMNS if not any(part in name for part in of_the_choice)]
    rng, scenario = RNG(0), scenario_of(MAZE, task, vehicles=5, minutes=60, **changes)
    simulator = next(scenario.simulators(MAZE, random_day(rng, MAZE, 300, 0, 60), 0))
    engine, book, stops_before = simulator._engine, simulator._engine.book, []

    def book_and_compare(before, taken, orders, now, *more):
        book(before, taken, orders, now, *more)
        if len(taken):
            vehicles, riders, _, stops = engine.snapshot(float(now), before.vehicles.capacity, orders[:0])
            promised = view_of(MAZE).frame(before, taken)
            booked = frame_of(after := replace(before, vehicles=vehicles, riders=riders, stops=stops))
            pair, route = by_name(promised.pairs[0]), by_name(booked.vehicles[taken.vehicle[0]])
            for name in same:  # a root magnifies the schedule's allowance for rounding
                assert pair[name] == pytest.approx(route[name], abs=0.1 if "_with_" in name else 2e-3), name
            assert pair["takes_order"] > route["takes_order"]
            last_rider = after.plan.riders[taken.vehicle[0]] - 1
            ends_route = taken.slot[0] == last_rider
            assert promised.pairs[0, -1] == ends_route
            stops_before.append((before.schedule.stops[taken.vehicle[0]], ends_route))

    engine.book = book_and_compare
    while not simulator.done:
        pairs = simulator.observe().pairs
        one = rng.permutation(len(pairs))[:1]  # so that no other vehicle's route changes
        simulator.step(Assignment(pairs.vehicle[one], pairs.order[one]))
    stops, ends_route = np.array(stops_before).T
    assert np.count_nonzero(stops) >= 3 and (scenario.capacity == 1 or not ends_route.all())


@pytest.fixture(scope="module")
def four_routes():
    """Nodes lie 2 minutes apart, and boarding takes 1. Each vehicle has 4 seats, and a detour may take 8 minutes.

    0 stands empty at node 0.
    1 is at 0, and drops a rider at 2 after 4 minutes, with no detour.
    2 is at 3, and drops riders at 5 after 4 minutes and at 4 after 6, with detours of 2 and 4.
    3 is at 6, and fetches a party of two at 7 after 2 minutes. It drops a rider at 8 after 5, with a detour of 1, and
      the party at 10 after 9.
    """
    city, nobody = street(), (0, 0, 0, 0, 0)
    riders = [  # seats, origin, destination, and minutes since the assignment and since the pick-up
        [nobody, nobody],
        [(1, 0, 2, 1, 1), nobody],
        [(1, 2, 5, 5, 5), (1, 3, 4, 1, 1)],
        [(1, 6, 8, 1, 1), (2, 7, 10, 0, np.nan)],
    ]
    vehicles = Vehicles(np.array([0, 0, 3, 6]), np.zeros(4), np.full(4, 4))
    orders = Orders(*np.array([[0, 1, 1, 4, 0], [11, 8, 2, 12, 2.5], [3, 8, 3, 9, 4.5]]).T)
    scenario = scenario_of(city, capacity=4, max_detour_min=8, max_wait_min=5)
    return PoolingObservation(city, scenario, 0, vehicles, Riders(*np.array(riders).transpose(2, 0, 1)), orders)


def test_a_routes_columns_are_those_worked_out_on_paper(four_routes):
    assert 6 < 0.7 * usual_ride(four_routes.city).minutes < 7
    on_paper = {
        "is_empty": [1, 0, 0, 0],
        "riders": [0, 1, 2, 2],
        "pickups": [0, 0, 0, 1],
        "free_seats": [4, 3, 2, 1],
        "last_pickup_min": [0, 0, 0, 2],
        "has_room_in": [0, 0, 0, 2],
        "next_stop_in": [0, 4, 4, 5],
        "last_but_one_in": [0, 0, 4, 5],
        "empty_in": [0, 4, 6, 9],
        "root_empty_in": np.sqrt([0, 4, 6, 9]),
        "riders_time": [0, 4, 4 + 6, 5 + 9],
        "winding": [0, 0, 6 - 2, 9 - 2 - 6],
        "first_slack": [10, 8, 4, 7],  # an empty route counts as a quarter more than the most
        "last_slack": [10, 8, 4, 8],
        "seats_ahead_1": [4, 3, 2, 1],
        "seats_ahead_7": [4, 4, 4, 2],
        "slack_ahead_7": [10, 10, 10, 8],
    }
    x = four_routes.city.grid.unit_xy[:, 0]  # a route starts where it could next turn, so the last at its pick-up
    on_paper["next_way_x"] = x[[0, 2, 5, 8]] - x[[0, 0, 3, 7]]
    on_paper |= {"start_x": x[[0, 0, 3, 7]], "end_x": x[[0, 2, 4, 10]], "way_x": x[[0, 2, 4, 10]] - x[[0, 0, 3, 7]]}
    columns = by_name(frame_of(four_routes).vehicles)
    for name, figures in on_paper.items():
        assert_shows(columns[name], figures, name)


def test_riders_and_orders_are_listed_as_on_paper(four_routes):
    frame = frame_of(four_routes)
    assert frame.rider_count.tolist() == [0, 1, 2, 2]
    riders = by_name(frame.riders[[1, 2, 2, 3, 3], [0, 0, 1, 0, 1]], RIDER_COLUMNS)
    orders = by_name(frame.orders[:, -len(TRIP_COLUMNS) :], TRIP_COLUMNS)
    assert_shows(riders["dropoff_in"], [4, 4, 6, 5, 9])
    assert_shows(riders["detour_min"], [0, 2, 4, 1, 0])
    assert_shows(riders["is_aboard"], [1, 1, 1, 1, 0])
    assert_shows(riders["seats"], [1, 1, 1, 1, 2])
    assert_shows(orders["direct"], [3, 7, 11])
    assert_shows(orders["fare"], [4, 12, 9])
    assert_shows(orders["seats"], [1, 2, 3])
    assert_shows(orders["patience_min"], [5, 2.5, 0.5])
    assert frame.orders[:, -1].tolist() == [1, 1, 0]  # the last will have given up by the next decision


def test_each_zone_ranks_by_its_own_vehicles_and_orders(four_routes):
    zone = zone_of_nodes(four_routes.city, 12)
    table = frame_of(four_routes, zones=12).zones
    first = table.shape[1] - len(ZONE_COUNTS) - (len(view_of().columns) - len(ROUTE_COLUMNS))
    counts = by_name(table[zone, first:], ZONE_COUNTS)
    above_none = {name: np.flatnonzero(column > column.min()).tolist() for name, column in counts.items()}
    assert above_none["idle"] == [0] and above_none["available"] == [0, 3]
    assert above_none["new_orders"] == [0] and above_none["old_orders"] == [3, 11]
    assert sorted(above_none["ending_soon"] + above_none["ending_late"]) == [2, 4, 10]
    assert above_none["destinations"] == [1, 8] and counts["destinations"].argmax() == 8


def first_round(city, start, trips, **fields):
    scenario = scenario_of(city, "pooling_day", vehicles=1, **fields)
    simulator = scenario.simulator(city, day_of([0] * len(trips), *zip(*trips, strict=True)), 0)
    observation = simulator.observe()
    return replace(observation, vehicles=replace(observation.vehicles, node=[start]))


def test_a_pair_knows_whether_another_request_could_ride_along():
    # The first two go the same way from one node. The third goes the other way, too far for any of them to wait.
    observation = first_round(street(20, edge_min=1.0, boarding_min=0.0), 8, [(8, 14), (8, 17), (8, 0)], tau_s=90)
    short, long, other_way = by_name(frame_of(observation).pairs)["best_companion"][observation.pairs.order.argsort()]
    assert long > short > other_way == 0  # the long trip loses no time by the short one


def test_routes_are_described_where_no_delay_is_allowed():
    frame = frame_of(first_round(street(), 1, [(1, 3)], delay_taus=0))
    assert len(frame.pairs) == 1 and np.isfinite(frame.vehicles).all() and np.isfinite(frame.pairs).all()


def frames_in_currency(task, worth):
    tariff = Tariff(*(worth * np.array([2.5, 1.2, 0.35])))
    money = {"pooling": ("base_reward", "km_reward", "pickup_cost", "late_cost", "added_cost", "excess_cost")}
    city, usual, day = replace(MAZE, tariff=tariff), scenario_of(MAZE, task), random_day(RNG(0), MAZE, 60, 0, 10)
    changes = {name: worth * getattr(usual, name) for name in (money | {"street": ["km_cost"]}).get(task, ())}
    simulator = next(replace(usual, **changes).simulators(city, replace(day, price=worth * day.price), 0))
    view, frames = view_of(columns=tuple(usual_columns(False)), **EVERY_TABLE | {"shortlist": 2}), []
    rollout(simulator, Myopic(), RNG(0), lambda observation, *_: frames.extend(view.show([observation])[1]))
    return frames


@pytest.mark.parametrize("task", TASKS)
def test_a_frame_is_the_same_in_another_currency(task):
    frames = frames_in_currency(task, 1), frames_in_currency(task, 128)
    assert sum(len(frame.pairs) for frame in frames[0]) > 20
    for one, other in zip(*frames, strict=True):
        for name, table in one._asdict().items():
            np.testing.assert_allclose(getattr(other, name), table, atol=1e-4, err_msg=name)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("case", ["usual", "no orders", "no vehicles", "one vehicle", "half off shift", "off shift"])
def test_every_table_is_finite_and_as_wide_as_the_view_says(task, case):
    observation = observations(task=task)[-3]
    vehicles, kept = observation.vehicles, slice({"no vehicles": 0, "one vehicle": 1}.get(case))
    is_working = {"half off shift": np.arange(len(vehicles)) % 2, "off shift": 0}.get(case, 1)
    changes = {
        "vehicles": selected(replace(vehicles, capacity=vehicles.capacity * is_working), kept),
        "riders": selected(observation.riders, kept),
        "stops": observation.stops._make(column[kept] for column in observation.stops),
        "orders": selected(observation.orders, slice(0 if case == "no orders" else None)),
    }
    observation = replace(observation, **changes | ({"in_round": None} if task != "pooling" else {}))
    frame, widths = frame_of(observation), view_of().widths
    assert all(np.isfinite(table).all() for table in frame)
    assert frame.fleet_row.tolist() == np.flatnonzero(observation.vehicles.capacity).tolist()
    assert widths == tuple(x.shape[-1] for x in (frame.vehicles, frame.riders, frame.orders, frame.pairs, frame.zones))


def test_places_have_positions_in_a_models_own_city_alone():
    observation = observations()[3]
    at_home, abroad = (by_name(frame_of(observation, home=home).vehicles) for home in (CITY.sha256, "another city"))
    differing = {name for name in ROUTE_COLUMNS if not np.array_equal(at_home[name], abroad[name])}
    assert differing == {f"{part}_{axis}" for part in ("start", "end", "way", "next_way") for axis in "xy"}
    assert not any(abroad[name].any() for name in differing)


def test_a_view_shows_the_columns_that_it_names_and_refuses_an_unknown_one():
    observation, names = observations()[3], ("empty_in", "riders", "end_x", "load")
    whole, part = frame_of(observation), frame_of(observation, columns=names)
    positions = [view_of().columns.index(name) for name in names]
    np.testing.assert_array_equal(part.vehicles, whole.vehicles[:, positions])
    np.testing.assert_array_equal(part.pairs, whole.pairs[:, [*positions, -1]])
    with pytest.raises(ZooError, match="Upgrade"):
        view_of(columns=("riders", "weather"))


def test_a_vehicles_neighbours_are_the_nearest_that_are_on_shift():
    observation = idle_fleet([0, 1, 2, 4, 5], [0], [1])
    observation = replace(observation, vehicles=replace(observation.vehicles, capacity=[3, 0, 3, 3, 3]))
    xy = CITY.grid.xy_km[[0, 2, 4, 5]]
    nearest = np.linalg.norm(xy[:, None] - xy, axis=2).argsort(axis=1)
    np.testing.assert_array_equal(frame_of(observation, neighbours=1).neighbours, nearest[:, :2])


def test_the_nearest_others_are_those_of_a_full_sort():
    xy = np.repeat(RNG(0).random((20, 2)), 3, axis=0)
    found, km = nearest_others(xy, np.arange(60), 7), np.linalg.norm(xy[:, None] - xy, axis=2)
    assert found[:, 0].tolist() == list(range(60)) and all(len(set(row)) == 8 for row in found)
    np.testing.assert_allclose(np.take_along_axis(km, found, axis=1), np.sort(km, axis=1)[:, :8])
    assert nearest_others(xy[:1], np.arange(1), 7).tolist() == [[0]]


def test_zones_cover_a_city_and_never_outnumber_its_nodes():
    assert set(zone_of_nodes(load_city("manhattan"), 32)) == set(range(32))
    assert sorted(zone_of_nodes(CITY, 32)) == list(range(6))
