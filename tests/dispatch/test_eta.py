from itertools import permutations
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.dispatch.street import CITY, NOW, at, order, pairs, rider, rule, vehicle
from tests.dispatch.test_tables import FORMS

POLICIES = {
    "pooling": lambda: rule("nearest"),
    "hailing": lambda: rule("first_come"),
    "street": lambda: zoo.load("nearest", CITY, "street"),
    "street profit": lambda: zoo.load("myopic", CITY, "street"),
}
any_policy = pytest.mark.parametrize("kind", POLICIES)


def eta(*rows):
    return [dict(zip(("vehicle_id", "order_id", "pickup_min"), row, strict=True)) for row in rows]


@any_policy
def test_the_callers_times_decide_and_come_back(kind):
    tables = [vehicle("beside", 4), vehicle("far", 11), vehicle("unlisted", 4)], [order("a", 4, 7)], NOW
    matches = POLICIES[kind]().dispatch(*tables, eta=eta(("beside", "a", 6), ("far", "a", 0.1)))
    assert matches.iloc[:, :3].to_numpy().tolist() == [["far", "a", 0.1]]


@pytest.mark.parametrize("seed", range(5))
def test_the_matching_is_the_best_of_all_that_use_listed_pairs(seed):
    rng = np.random.default_rng(seed)
    minutes = np.where(rng.random((6, 4)) < 0.4, rng.uniform(0, 12, (6, 4)), np.nan)
    vehicles, orders = [vehicle(v, v) for v in range(6)], [order(o, 2 * o, 9) for o in range(4)]
    table = pd.DataFrame(eta(*((v, o, minutes[v, o]) for v, o in np.ndindex(6, 4)))).sample(frac=1, random_state=seed)
    matches = POLICIES["street"]().dispatch(vehicles, orders, NOW, eta=table)
    worth = np.where(minutes <= 8, 9 - minutes, 0)
    assert matches["pickup_min"].tolist() == minutes[matches["vehicle_id"], matches["order_id"]].tolist()
    assert matches["score"].sum() == pytest.approx(max(worth[v, range(4)].sum() for v in permutations(range(6), 4)))


@pytest.mark.parametrize("name", ["nondbrem-manhattan", "nondbrem-manhattan-street", "triple_bert-manhattan"])
def test_a_model_keeps_to_the_listed_pairs_and_prefers_the_quicker(name):
    policy = zoo.load(name)
    here, there = at(250, "", policy.city), at(300, "destination_", policy.city)
    vehicles = [{"vehicle_id": v, **here} for v in range(30)]
    orders = [order(o, 0, 0) | at(250, "origin_", policy.city) | there for o in range(5)]
    table = eta(*((10 + o, o, 6) for o in range(5)), *((20 + o, o, 1) for o in range(4)))
    assert pairs(policy.dispatch(vehicles, orders, NOW, eta=table)) == {20: 0, 21: 1, 22: 2, 23: 3, 14: 4}


@pytest.mark.parametrize("form", FORMS)
def test_rows_without_a_time_a_vehicle_or_an_order_are_left_out(form):
    vehicles, orders = [vehicle("lost", 0, lat=None), vehicle("v", 0), vehicle("w", 0)], [order("a", 0, 7)]
    rows = eta(("gone", "a", 1), ("lost", "a", 1), ("v", "served", 1), ("v", "a", np.inf), ("w", "a", 3))
    matches = rule("nearest").dispatch(pd.DataFrame(vehicles), pd.DataFrame(orders), NOW, eta=FORMS[form](rows))
    assert pairs(matches) == {"w": "a"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(7, "a", 1), (8, "a", 1), (7, "a", 2)], "eta row 2.*listed twice"),
        ([(7, "a", -1)], "eta row 0.*below 0"),
        ([(7, "a", "soon")], "eta row 0.*not a number"),
        ([("7", "a", 1)], "eta row 0.*vehicle_id is text here and not in vehicles"),
    ],
)
def test_a_faulty_row_is_named(rows, message):
    with pytest.raises(zoo.ZooError, match=message):
        rule("nearest").dispatch([vehicle(7, 0), vehicle(8, 0)], [order("a", 0, 7)], NOW, eta=eta(*rows))


@any_policy
def test_each_order_left_waiting_has_its_reason(kind):
    vehicles = [vehicle("v", 0, capacity=3), vehicle("w", 0, capacity=3), vehicle("fetching", 0)]
    orders = [order(name, 0, 7) for name in ("served", "outbid", "unlisted", "busy", "far")]
    orders.append(order("large", 0, 7, passengers=4))
    orders[1]["request_time"] = NOW
    table = eta(("v", "served", 1), ("v", "outbid", 5), ("fetching", "busy", 1), ("w", "far", 16), ("w", "large", 1))
    table += eta(("fetching", "far", 1))
    assert POLICIES[kind]().dispatch(vehicles, orders, NOW, [rider("r", "fetching", 1, 2)], eta=table).attrs[
        "unmatched"
    ] == {
        "outbid": "its vehicles went to other orders",
        "unlisted": "eta lists no vehicle for it",
        "busy": "no vehicle is free",
        "far": "no vehicle is in reach",
        "large": "no free vehicle has enough seats",
    }


@any_policy
def test_an_empty_table_allows_nothing(kind):
    matches = POLICIES[kind]().dispatch([vehicle("v", 0)], [order("a", 0, 7)], NOW, eta=[])
    assert matches.empty and matches.attrs["unmatched"] == {"a": "eta lists no vehicle for it"}


@any_policy
def test_the_callers_time_brings_in_a_vehicle_and_an_order_from_beyond_the_city(kind):
    tables = [vehicle("v", 0, lat=48.3), vehicle("w", 0, lat=48.3)], [order("a", 0, 7, origin_lat=48.3)], NOW
    matches = POLICIES[kind]().dispatch(*tables, eta=eta(("v", "a", 2)))
    assert pairs(matches) == {"v": "a"} and matches.attrs["skipped"]["vehicles"] == {"w": "outside the city"}


def columns_of(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.mark.parametrize("form", [list, columns_of, FORMS["arrow"], FORMS["polars"]])
def test_large_ids_stay_apart_beside_an_empty_one(form):
    vehicles, table = [vehicle(2**60, 0), vehicle(2**60 + 1, 0)], eta((2**60 + 1, "a", 3), (None, "a", 1))
    assert pairs(rule("nearest").dispatch(vehicles, [order("a", 0, 7)], NOW, eta=form(table))) == {2**60 + 1: "a"}


@pytest.mark.parametrize(("large", "dtype"), [(2**60, "float64"), (2**60, "Float64"), (2**24, "float32")])
def test_ids_that_were_rounded_to_floats_are_refused(large, dtype):
    table = pd.DataFrame(eta((None, "a", 1), (large + 1, "a", 3))).astype({"vehicle_id": dtype})
    with pytest.raises(zoo.ZooError, match=r"eta row 1.*vehicle_id is a float too large"):
        rule("nearest").dispatch([vehicle(large, 0), vehicle(large + 1, 0)], [order("a", 0, 7)], NOW, eta=table)


def test_ids_of_128_bits_work_as_python_numbers_and_are_refused_in_polars():
    vehicles, table = [vehicle(2**100, 0), vehicle(2**100 + 1, 0)], eta((2**100 + 1, "a", 3), (None, "a", 1))
    assert pairs(rule("nearest").dispatch(vehicles, [order("a", 0, 7)], NOW, eta=table)) == {2**100 + 1: "a"}
    polars = pytest.importorskip("polars")
    table = polars.DataFrame(table, schema_overrides={"vehicle_id": polars.Int128})
    with pytest.raises(zoo.ZooError, match=r"eta has a type that pandas cannot read.*Int128"):
        rule("nearest").dispatch(vehicles, [order("a", 0, 7)], NOW, eta=table)


@pytest.mark.parametrize("form", [list, pd.DataFrame])
@pytest.mark.parametrize(
    ("own", "stale", "listed"),
    [
        ("17", 3, 17),
        ("17", None, 17),
        ("017", 3, 17),
        (17, "3", "17"),
        (UUID(int=171), "3", str(UUID(int=171)).upper()),
    ],
)
def test_an_id_of_another_type_is_found_behind_a_stale_row(own, stale, listed, form):
    table = form(eta(("v", stale, 1), ("v", listed, 1)))
    with pytest.raises(zoo.ZooError, match=r"eta row 1.*order_id is text here and not in orders, or the reverse"):
        rule("nearest").dispatch([vehicle("v", 0)], [order(own, 0, 7)], NOW, eta=table)
