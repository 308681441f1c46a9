import json

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.dispatch.street import CITY, NOW, order, rider, rule, vehicle


@pytest.mark.parametrize("name", ["nearest", "highest_price"])
@pytest.mark.parametrize(
    ("vehicles", "reason"),
    [
        ([], "no vehicle is free"),
        ([vehicle("off", 0, capacity=0)], "no vehicle is free"),
        ([vehicle("small", 0, capacity=1)], "no free vehicle has enough seats"),
        ([vehicle("small", 0, capacity=1), vehicle("far", 11)], "no vehicle is in reach"),
    ],
)
def test_an_order_without_a_vehicle_says_what_is_lacking(name, vehicles, reason):
    assert rule(name).dispatch(vehicles, [order("a", 0, 2, passengers=2)], NOW).attrs["unmatched"] == {"a": reason}


def test_a_detour_is_told_from_a_distance():
    tables = [vehicle("v", 1)], [order("back", 0, 5), order("far", 11, 5)], NOW, [rider("r", "v", 1, 5, 20)]
    reasons = {"back": "it would delay other riders too much", "far": "no vehicle is in reach"}
    assert rule("nearest").dispatch(*tables).attrs["unmatched"] == reasons


def test_a_declined_order_is_told_from_one_that_lost_its_vehicle():
    class Picky(zoo.HailingPolicy):
        city, scenario = CITY, zoo.load_scenario("hailing", resolution=9)

        def score(self, observation, rng):
            return np.where(observation.price > 6, observation.price, -np.inf)

    orders = [order("cheap", 0, 5, price=5), order("dear", 11, 5, price=9), order("second", 11, 5, price=8)]
    matches = Picky().dispatch([vehicle(0, 0), vehicle(1, 11)], orders, NOW)
    assert matches.attrs["unmatched"] == {
        "cheap": "the policy declined it",
        "second": "its vehicles went to other orders",
    }


def test_results_can_be_joined_and_stored(tmp_path):
    matches = rule("nearest").dispatch([vehicle(1, 0)], [order(7, 0, 2), order(8, 11, 2)], NOW)
    assert json.loads(json.dumps(matches.attrs))["unmatched"] == {"8": "no vehicle is in reach"}
    pd.concat([matches, matches]).to_parquet(tmp_path / "matches.parquet")
    assert pd.read_parquet(tmp_path / "matches.parquet")["order_id"].tolist() == [7, 7]
