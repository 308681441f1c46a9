import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import zoo
from tests.dispatch.street import CITY, NOW, ago, at, order, pairs, rider, rule, vehicle

CHICAGO = {"lat": 41.88, "lon": -87.63}
both_tasks = pytest.mark.parametrize("name", ["nearest", "highest_price"])


def tables():
    vehicles = [vehicle("v0", 0), vehicle("v1", 5), vehicle("v2", 11, capacity=1)]
    return {
        "vehicles": vehicles,
        "orders": [order("a", 0, 2), order("b", 5, 7)],
        "riders": [rider("r", "v2", 10, 8, 2)],
    }


def polars_frame(rows):
    return pytest.importorskip("polars").DataFrame(rows)


FORMS = {
    "dicts": list,
    "pandas": lambda rows: pd.DataFrame(rows, index=[7] * len(rows)),
    "columns": lambda rows: pd.DataFrame(rows).to_dict("list"),
    "nullable": lambda rows: pd.DataFrame(rows).convert_dtypes(),
    "arrow-backed": lambda rows: pd.DataFrame(rows).convert_dtypes(dtype_backend="pyarrow"),
    "categories": lambda rows: pd.DataFrame(rows).astype("category"),
    "text": lambda rows: [{key: str(value) for key, value in row.items()} for row in rows],
    "arrow": pa.Table.from_pylist,
    "polars": polars_frame,
}


@both_tasks
@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_table_gives_the_same_matches(name, form):
    matches = rule(name).dispatch(now=NOW, **{key: FORMS[form](rows) for key, rows in tables().items()})
    assert isinstance(matches, pd.DataFrame) and pairs(matches) == {"v0": "a", "v1": "b"}


@pytest.mark.parametrize(
    "ids", [[2**62 + 1, 2**62], ["007", "7"], [7, "7"], [(1, 2), (1, 3)], [uuid.UUID(int=n) for n in (1, 2)]]
)
def test_ids_come_back_as_given(ids):
    vehicles, orders = [vehicle(ids[0], 0), vehicle(ids[1], 5)], [order(ids[1], 0, 2), order(ids[0], 5, 7)]
    assert pairs(rule("nearest").dispatch(vehicles, orders, NOW)) == {ids[0]: ids[1], ids[1]: ids[0]}


@both_tasks
@pytest.mark.parametrize("empty", [[], pd.DataFrame(), pa.table({})])
def test_empty_tables_give_an_empty_result(name, empty):
    given = tables()
    for vehicles, orders in ((empty, given["orders"]), (given["vehicles"], empty), (empty, empty)):
        matches = rule(name).dispatch(vehicles, orders, NOW, empty)
        assert matches.empty and list(matches.columns) == ["vehicle_id", "order_id", "pickup_min", "score"]


@both_tasks
@pytest.mark.parametrize(
    ("table", "row", "change", "message"),
    [
        ("vehicles", 1, {"vehicle_id": "v0"}, r"vehicles row 1 \(vehicle_id 'v0'\): duplicate vehicle_id"),
        ("vehicles", 1, {"vehicle_id": None}, "vehicles row 1.*vehicle_id is missing"),
        ("vehicles", 1, {"lat": np.inf}, "vehicles row 1.*not a latitude"),
        ("vehicles", 1, {"lat": "north"}, "vehicles row 1.*lat is not a number"),
        ("vehicles", 1, {"lat": at(5)["lon"], "lon": at(5)["lat"]}, "vehicles row 1.*swapped"),
        ("vehicles", 1, {"capacity": 2.5}, "vehicles row 1.*capacity must be a whole number"),
        ("vehicles", 1, {"ready_min": -1}, "vehicles row 1.*ready_min"),
        ("vehicles", 2, {"capacity": 0}, "vehicles row 2 .*'v2'.*more riders than seats"),
        ("orders", 1, {"order_id": "a"}, "orders row 1 .*'a'.*duplicate order_id"),
        ("orders", 1, {"destination_lon": None}, "orders row 1 .*'b'.*destination_lon is missing"),
        ("orders", 0, {"origin_lat": at(0)["lon"], "origin_lon": at(0)["lat"]}, "orders row 0.*swapped"),
        ("orders", 1, {"request_time": None}, "orders row 1.*request_time is missing"),
        ("orders", 1, {"request_time": "05/06/2024 18:29"}, "orders row 1.*ISO 8601"),
        ("orders", 1, {"request_time": 1715020140}, "orders row 1.*ISO 8601"),
        ("orders", 1, {"price": np.inf}, "orders row 1.*price"),
        ("riders", 0, {"order_id": "a"}, "riders row 0 .*'a'.*duplicate order_id"),
        ("riders", 0, {"vehicle_id": "gone"}, "riders row 0.*not among the vehicles"),
        ("riders", 0, {"assigned_time": ago(-60)}, "riders row 0.*assigned_time is after now"),
        ("riders", 0, {"pickup_time": ago(-5)}, "riders row 0.*pickup_time is after now"),
    ],
)
def test_a_faulty_row_is_named(name, table, row, change, message):
    given = tables()
    given[table][row] |= change
    with pytest.raises(zoo.ZooError, match=message):
        rule(name).dispatch(now=NOW, **given)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"now": 1715020200}, "now must be"),
        ({"now": None}, "now must be"),
        ({"now": "2024-05-06T16:30Z"}, "time zone of the city 'town'"),
        ({"seed": -1}, "seed"),
        ({"window_min": 0}, "window_min"),
        ({"orders": "orders.csv"}, "orders must be"),
        (
            {"vehicles": [{"vehicle_id": 1, "y": 0, "lon": 0}]},
            "no column lat. Its columns: vehicle_id, y",
        ),
        ({"stops": {}}, "general insertion"),
        ({"vehicles": [vehicle([1], 0)]}, "hashable"),
        ({"vehicles": pd.DataFrame({"vehicle_id": range(100_001)})}, "limit for one call is 100,000"),
    ],
)
def test_a_faulty_argument_is_refused(change, message):
    with pytest.raises(zoo.ZooError, match=message):
        rule("nearest").dispatch(**tables() | {"now": NOW} | change)


@both_tasks
def test_another_citys_data_is_refused(name):
    given = tables()
    with pytest.raises(zoo.ZooError, match=r"vehicles row 0 .*another city than this policy's, 'manhattan'"):
        zoo.load(name).dispatch(given["vehicles"][:1], given["orders"][:1], NOW)
    with pytest.raises(zoo.ZooError, match=r"vehicles row 1 .*another city"):
        rule(name).dispatch([vehicle(0, 0), *(vehicle(n, 0, **CHICAGO) for n in (1, 2, 3))], given["orders"], NOW)


@both_tasks
def test_strays_are_reported_and_stop_nothing(name, caplog):
    given = tables()
    given["vehicles"][:0] = [vehicle("lost", 0, lat=48.5), vehicle("leaving", 0)]
    given["orders"][:0] = [order("abroad", 0, 1, destination_lat=52.5), order("early", 0, 1, request_time=ago(-9))]
    given["riders"] += [rider("s", "leaving", 0, 1, 1, destination_lat=48.5), rider("t", "lost", 0, 1, 1)]
    matches = rule(name).dispatch(now=NOW, **given)
    assert pairs(matches) == {"v0": "a", "v1": "b"}
    assert matches.attrs["skipped"] == {
        "vehicles": {"lost": "outside the city", "leaving": "a rider's trip leaves the city"},
        "orders": {"abroad": "outside the city", "early": "requested after now"},
    }
    assert matches.attrs["unmatched"] == matches.attrs["skipped"]["orders"]
    assert "outside the city (1)" in caplog.text


@both_tasks
@pytest.mark.parametrize(
    "fix", [{"lat": np.nan}, {"lat": None, "lon": None}, {"lat": "", "lon": ""}, {"lat": 0, "lon": 0}]
)
def test_vehicles_without_a_fix_are_listed_and_stop_nothing(name, fix):
    given, lost = tables(), [vehicle(number, 0, **fix) for number in range(5)]
    given["riders"].append(rider("s", 3, 0, 1, 1))
    matches = rule(name).dispatch(now=NOW, **given | {"vehicles": lost + given["vehicles"]})
    assert pairs(matches) == {"v0": "a", "v1": "b"}
    assert matches.attrs["skipped"]["vehicles"] == dict.fromkeys(range(5), "no GPS fix")
    assert rule(name).dispatch(lost, given["orders"], NOW).attrs["unmatched"] == dict.fromkeys(
        "ab", "no vehicle is free"
    )


@both_tasks
@pytest.mark.parametrize("empty", [{}, *({"pickup_time": x} for x in (None, "", " ", np.nan, pd.NaT))])
@pytest.mark.parametrize("beside_others", [False, True])
def test_an_empty_pickup_time_means_that_the_rider_is_still_waiting(name, empty, beside_others):
    given, waiting = tables(), rider("s", "v0", 1, 2)
    del waiting["pickup_time"]
    given["riders"] = given["riders"] * beside_others + [waiting | empty]
    assert "v0" not in pairs(rule(name).dispatch(now=NOW, window_min=60, **given))


@pytest.mark.parametrize(
    ("of_vehicle", "of_order"),
    [
        *(({name: 0}, {}) for name in ("Capacity", " capacity", "CAPACITY", "seats")),
        *(({name: 99}, {}) for name in ("ready_minutes", "readyMin", "Ready mins")),
        *(({}, {name: 4}) for name in ("Passengers", "passenger_count", "partySize")),
    ],
)
def test_another_spelling_of_a_column_is_understood(of_vehicle, of_order):
    assert rule("nearest").dispatch([vehicle("v", 0, **of_vehicle)], [order("a", 0, 1, **of_order)], NOW).empty


def test_required_columns_may_be_spelled_otherwise_and_unrelated_ones_are_left_alone():
    car = {"vehicleId": "v", "Latitude": at(0)["lat"], "lng": at(0)["lon"], "status": "free", "city": "Wien", 7: 1}
    trip = order("a", 0, 1, Fare=7, passenger_id=81, passenger_name="A", passenger_rating=5, priority=1, place="x")
    assert rule("highest_price").dispatch([car], [trip], NOW).to_numpy().tolist() == [["v", "a", 0.5, 7]]


@pytest.mark.parametrize(
    ("table", "theirs", "ours"),
    [
        *(("vehicles", name, "capacity") for name in ("capacty", "free_seats", "max_capacity", "seat_count")),
        *(("vehicles", name, "ready_min") for name in ("ready", "ready_s", "ready_at", "redy_min", "ready_in_min")),
        *(("orders", name, "passengers") for name in ("passenger", "pasengers", "pax", "n_passengers", "seats")),
        *(("orders", name, "price") for name in ("price_usd", "prices", "estimated_fare")),
        *(("riders", name, "pickup_time") for name in ("picked_up_at", "pickup_datetime")),
    ],
)
def test_a_column_that_only_resembles_ours_is_refused(table, theirs, ours):
    given = tables()
    given[table] = pd.DataFrame(given[table]).drop(columns=ours, errors="ignore").assign(**{theirs: 1})
    with pytest.raises(zoo.ZooError, match=f"{table} has a column {theirs}, and none named {ours}"):
        rule("nearest").dispatch(now=NOW, **given)


def test_of_two_spellings_of_one_column_ours_wins_and_two_others_are_refused():
    assert len(rule("nearest").dispatch([vehicle("v", 0, latitude=0.0, Lon=0.0)], [order("a", 0, 1)], NOW)) == 1
    with pytest.raises(zoo.ZooError, match="more than one column capacity: CAPACITY and Capacity"):
        rule("nearest").dispatch([vehicle("v", 0, CAPACITY=1, Capacity=2)], [], NOW)


@both_tasks
def test_a_lone_stray_order_is_no_error(name):
    stray = order("a", 0, 1, origin_lat=0, origin_lon=0)
    assert rule(name).dispatch(tables()["vehicles"], [stray], NOW).attrs["skipped"]["orders"] == {
        "a": "outside the city"
    }


@pytest.mark.parametrize(
    ("now", "requested"),
    [
        (NOW.to_pydatetime(), [ago(3).to_datetime64(), ago(2).to_datetime64()]),
        ("2024-05-06T18:30+02:00", ["2024-05-06T16:27Z", "2024-05-06T16:28Z"]),
        ("2024-05-06T18:30+02:00", ["2024-05-06 18:27", "2024-05-06T16:28Z"]),
        ("2024-05-06 18:30", [ago(3).tz_localize("Europe/Vienna"), ago(2).tz_localize("Europe/Vienna")]),
        ("2024-10-27T02:02+01:00", ["2024-10-27T02:59+02:00", "2024-10-27T02:00+01:00"]),  # the clocks go back
    ],
)
def test_ages_are_right_in_any_zone(now, requested):
    orders = [order(node, node, 7, request_time=time) for node, time in enumerate(requested)]
    matches = rule("first_come").dispatch([vehicle(0, 0), vehicle(1, 1)], orders, now)
    assert matches["score"].tolist() == pytest.approx([3, 2], abs=1e-5)


@pytest.mark.parametrize("form", [list, lambda rows: pd.DataFrame(rows, dtype=object)])
@pytest.mark.parametrize("kind", [str, pd.Timestamp])
@pytest.mark.parametrize(
    "requested",
    [
        ["2024-05-06T18:27+02:00", "2024-05-06T12:28-04:00", "2024-05-06 18:29"],
        ["2024-05-06T12:27-04:00", "2024-05-06 18:28", "2024-05-06T16:29Z"],
        ["2024-05-06 18:27", "20240506T2158+0530", "2024-05-06T18:29:00.000"],
    ],
)
def test_each_time_keeps_its_own_offset(requested, kind, form):
    orders = form([order(node, node, 7, request_time=kind(time)) for node, time in enumerate(requested)])
    matches = rule("first_come").dispatch([vehicle(n, n) for n in range(3)], orders, "2024-05-06T18:30+02:00")
    assert matches["score"].tolist() == pytest.approx([3, 2, 1], abs=1e-5)


@pytest.mark.parametrize(
    "name",
    [
        *("minutes_until_ready", "available_in_min", "busy_min", "busyUntil", "free_at", "secs_to_free", "eta_min"),
        *("available_from", "time_to_available", "trip_remaining_s", "minutes_to_dropoff", "next_free_time"),
    ],
)
def test_another_way_to_say_when_a_vehicle_is_ready_is_refused(name):
    with pytest.raises(zoo.ZooError, match=f"vehicles has a column {name}, and none named ready_min"):
        rule("nearest").dispatch([vehicle("v", 0, **{name: 12})], [order("a", 0, 1)], NOW)


def test_any_other_unused_column_is_named_once(caplog):
    given = tables()
    given["vehicles"][0] |= {"free_since_min": 3, "paint": "red"}
    for more in ({}, {}, {"plate": "W 1"}):
        given["vehicles"][0] |= more
        assert len(rule("nearest").dispatch(now=NOW, **given)) == 2
    named = [message.partition(" is not used")[0] for message in caplog.messages]
    assert named == [f"The column {name!r} of vehicles" for name in ("free_since_min", "paint", "plate")]


@pytest.mark.parametrize("make_id", [lambda n: uuid.UUID(int=n), lambda n: (1, n), Decimal, str, int])
def test_an_answer_can_be_saved_whatever_its_ids(make_id, tmp_path):
    policy = zoo.load("nearest", CITY, zoo.load_scenario("street", capacity=4))
    vehicles = [vehicle(make_id(1), 0), vehicle(make_id(2), 0, lat=None)]
    orders = [order(make_id(3), 0, 2), order(make_id(4), 0, 2, passengers=9)]
    matches = policy.dispatch(vehicles, orders, NOW)
    matches.astype(str).to_parquet(tmp_path / "matches.parquet")
    saved = pd.read_parquet(tmp_path / "matches.parquet")
    assert pairs(saved) == {str(make_id(1)): str(make_id(3))}
    assert saved.attrs["unmatched"] == {str(make_id(4)): "no free vehicle has enough seats"}
    assert list(matches.copy().attrs["unmatched"]) == [make_id(4)]
