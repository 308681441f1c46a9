import sys

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.dispatch.street import CITY, NOW, ago, at, order, pairs, rider, rule, vehicle
from tests.dispatch.untrained import pooling_model
from zoo.hub.folder import save_model


class Watcher(zoo.HailingPolicy):
    city, scenario = CITY, zoo.load_scenario("hailing", resolution=9)

    def score(self, observation, rng):
        self.seen = observation
        return observation.price


def test_a_match_has_its_pickup_and_its_reward():
    matches = rule("myopic").dispatch([vehicle("far", 0), vehicle("near", 3, ready_min=0.5)], [order("a", 4, 7)], NOW)
    assert list(matches.columns) == ["vehicle_id", "order_id", "pickup_min", "score"]
    # 3 + 3 km - 0.05 * 2.5 to the pick-up - 0.05 * (2.5 + 1 + 6) in all
    assert matches.to_numpy().tolist() == [["near", "a", 2.5, pytest.approx(5.4)]]


@pytest.mark.parametrize(("origin", "served"), [(7, 1), (8, 0)])
def test_the_pickup_limit_holds(origin, served):
    assert len(rule("nearest").dispatch([vehicle("v", 0)], [order("a", origin, 11)], NOW)) == served


@pytest.mark.parametrize(("aboard_min", "served"), [(16, 1), (18, 0)])
def test_the_detour_limit_counts_the_time_already_aboard(aboard_min, served):
    # Going back one node and boarding costs the rider 5 minutes; of their time aboard, 1 was their own boarding.
    riders = [rider("r", "v", 5, 9, aboard_min)]
    assert len(rule("nearest").dispatch([vehicle("v", 5)], [order("a", 4, 9)], NOW, riders)) == served


def test_full_vehicles_and_those_on_the_way_to_a_pickup_take_nothing():
    vehicles = [vehicle("full", 4, capacity=1), vehicle("fetching", 4), vehicle("none", 4, capacity=0), vehicle("v", 1)]
    riders = [rider("r", "full", 3, 9, 3), rider("s", "fetching", 5, 9)]
    assert pairs(rule("nearest").dispatch(vehicles, [order("a", 4, 9)], NOW, riders)) == {"v": "a"}


@pytest.mark.parametrize("policy", [rule("nearest"), rule("nearest", prune_above=0, candidates=1), rule("first_come")])
def test_a_party_gets_the_one_van_behind_many_small_cars(policy):
    vehicles = [*(vehicle(number, 4, capacity=3) for number in range(200)), vehicle("van", 1, capacity=6)]
    orders = [order("six", 4, 9, passengers=6), order("three", 4, 9, passengers=3), order("ten", 4, 9, passengers=10)]
    matches = policy.dispatch(vehicles, orders, NOW)
    assert pairs(matches)["van"] == "six" and len(matches) == 2
    assert matches.attrs["unmatched"] == {"ten": "no free vehicle has enough seats"}


@pytest.mark.parametrize(("aboard", "party", "served"), [(2, 1, 1), (2, 2, 0), (5, 1, 0)])
def test_passengers_aboard_keep_their_seats(aboard, party, served):
    tables = [vehicle("v", 4)], [order("a", 4, 9, passengers=party)], NOW, [rider("r", "v", 3, 9, 3, passengers=aboard)]
    assert len(rule("nearest").dispatch(*tables)) == served


def test_the_new_dropoff_has_a_place_in_the_route():
    riders = [rider("r", "v", 1, 4, 3), rider("other", "w", 10, 11), rider("s", "v", 1, 9, 3)]
    matches = rule("nearest").dispatch([vehicle("w", 11), vehicle("v", 2)], [order("a", 2, 6)], NOW, riders)
    assert matches.attrs["dropoff_position"] == {"a": 1}


def test_hailing_gives_scarce_vehicles_the_best_orders_in_reach():
    vehicles = [vehicle("idle", 3), vehicle("late", 2, ready_min=3), vehicle("busy", 2), vehicle("off", 2, capacity=0)]
    orders = [order("cheap", 3, 5, price=5), order("dear", 2, 5, price=9), order("too far", 8, 5, price=20)]
    matches = rule("highest_price").dispatch(vehicles, orders, NOW, [rider("r", "busy", 1, 2, 3)])
    assert matches.to_numpy().tolist() == [["idle", "dear", 2, 9]]


def test_with_vehicles_to_spare_the_pickup_times_decide():
    vehicles = [vehicle("far", 0), vehicle("there", 2), vehicle("next", 5)]
    matches = rule("highest_price").dispatch(vehicles, [order("a", 2, 9, price=1), order("b", 4, 9, price=50)], NOW)
    assert sorted(matches.to_numpy().tolist()) == [["next", "b", 2, 50], ["there", "a", 0.5, 1]]


def test_only_a_declined_order_waits_beside_a_free_vehicle():
    class Picky(Watcher):
        def score(self, observation, rng):
            return np.where(observation.price > 6, -1e9, -np.inf)

    orders = [order("declined", 2, 5, price=5), order("disliked", 2, 5, price=9)]
    assert Picky().dispatch([vehicle(0, 2), vehicle(1, 3)], orders, NOW)["order_id"].tolist() == ["disliked"]


@pytest.mark.parametrize("task", ["hailing", "street"])
@pytest.mark.parametrize(("window_min", "pickups"), [(None, {}), (1, {"late": 3}), (4, {"late": 3, "van": 6})])
def test_a_busy_vehicle_is_matched_if_it_comes_free_within_the_window(task, window_min, pickups):
    vehicles = [vehicle("late", 11, ready_min=1), vehicle("van", 0, capacity=6), vehicle("fetching", 3)]
    riders = [rider("r", "van", 0, 1, 1), rider("s", "van", 0, 2, 1), rider("t", "fetching", 3, 3)]
    policy, orders = zoo.load("highest_price", CITY, task), [order("a", 10, 5), order("b", 3, 5), order("c", 3, 5)]
    matches = policy.dispatch(vehicles, orders, NOW, riders, window_min=window_min)
    assert dict(zip(matches["vehicle_id"], matches["pickup_min"], strict=True)) == pickups


@pytest.mark.parametrize("name", ["first_come", "nearest"])
@pytest.mark.parametrize(("limit", "served"), [(3, 0), (8, 1), (12, 2)])
def test_a_policy_loaded_for_the_street_keeps_its_limit(name, limit, served):
    policy = zoo.load(name, CITY, zoo.load_scenario("street", max_pickup_min=limit))
    orders = [order("a", 2, 9), order("b", 5, 9)]
    assert len(policy.dispatch([vehicle(0, 0), vehicle(1, 11)], orders, NOW)) == served


def test_a_model_loaded_for_the_street_keeps_its_cells():
    own, there = zoo.load("il-manhattan"), zoo.load("il-manhattan", scenario="street")
    city = own.city
    trip = order("a", 0, 0) | at(100, "origin_", city) | at(200, "destination_", city)
    tables = [{"vehicle_id": "v", **at(100, "", city)}], [trip], NOW
    assert there.scenario == own.scenario and there.plays_in.task == "street"
    assert there.dispatch(*tables)["score"].item() == own.dispatch(*tables, window_min=1)["score"].item()


def test_hailing_sees_busy_vehicles_where_and_when_they_come_free():
    vehicles = [vehicle(0, 1, ready_min=10), vehicle(1, 2, ready_min=10.5), vehicle(2, 3, ready_min=61), vehicle(3, 0)]
    vehicles.append(vehicle(4, 0))
    policy = Watcher()
    # Vehicle 3: 8 minutes to node 4, 1 to board, 6 to node 7, 6 back to node 4.
    policy.dispatch(vehicles, [order("a", 1, 4)], NOW, [rider("r", 3, 0, 7, 1), rider("s", 3, 4, 4)])
    assert np.argwhere(policy.seen.arriving).tolist() == [[0, 1], [1, 2], [2, 4]]
    assert np.argwhere(policy.seen.idle).tolist() == [[0]]
    assert policy.seen.period == 18 * 6 + 2
    assert policy.seen.price == pytest.approx(2.5 + 1.2 * 3 + 0.35 * 7)  # the tariff, as the order has no price


def test_a_window_scales_the_orders_and_the_vehicles_they_use():
    policy = Watcher()
    vehicles = [vehicle(number, node) for number, node in enumerate([0, 0, 0, 1])]
    matches = policy.dispatch(vehicles, [order("a", 0, 4), order("b", 1, 4), order("c", 1, 4)], NOW, window_min=2)
    assert [counts[:2].tolist() for counts in policy.seen.period_counts()] == [[5 + 2, 5], [5, 10]]
    assert len(matches) == 3


def test_midnight_ends_the_days_last_period():
    policy = Watcher()
    policy.dispatch([vehicle("v", 1)], [order("a", 1, 4, request_time="2024-05-06 23:58")], "2024-05-07")
    assert (policy.seen.period, policy.seen.waited_min.tolist()) == (143, [2])


@pytest.mark.parametrize(("taken", "cause"), [([0, 0], "more than once"), ([2], "among the 2"), ([0, 1], "idle")])
def test_a_policy_with_its_own_act_is_held_to_the_rules(taken, cause):
    class Own(Watcher):
        def act(self, observation, rng):
            return self.taken

    policy, tables = Own(), ([vehicle("v", 1)], [order("a", 1, 4), order("b", 1, 5)], NOW)
    policy.taken = [1]
    assert pairs(policy.dispatch(*tables)) == {"v": "b"}
    policy.taken = taken
    with pytest.raises(zoo.ZooError, match=cause):
        policy.dispatch(*tables)


@pytest.mark.parametrize("base", [zoo.HailingPolicy, zoo.PoolingPolicy, zoo.StreetPolicy])
def test_a_users_policy_without_a_city_works_in_manhattan(base):
    class Mine(base):
        def score(self, observation, rng):
            self.hour = observation.period // 6 if self.task == "hailing" else observation.hour
            return np.ones(1)

    policy, city = Mine(), zoo.load_city("manhattan")
    trip = order("a", 0, 0, request_time=ago(1)) | at(100, "origin_", city) | at(200, "destination_", city)
    now = pd.Timestamp("2024-05-06 22:30Z")  # 18:30 in New York
    assert pairs(policy.dispatch([{"vehicle_id": "v", **at(100, "", city)}], [trip], now)) == {"v": "a"}
    assert policy.hour == 18


def test_a_stored_reward_is_never_imported(tmp_path, monkeypatch):
    (tmp_path / "stored_reward.py").write_text("def reward(pairs, observation):\n    return pairs.reward\n")
    monkeypatch.syspath_prepend(tmp_path)
    save_model(tmp_path / "model", pooling_model(CITY, reward="stored_reward.reward"), {})
    tables = [vehicle("v", 3)], [order("a", 4, 7)], NOW
    with pytest.raises(zoo.ZooError, match=r"custom reward stored_reward\.reward"):
        zoo.load(tmp_path / "model").dispatch(*tables)
    own = zoo.load_scenario("pooling", reward=lambda pairs, observation: pairs.reward + 1000)
    assert zoo.load(tmp_path / "model", scenario=own).dispatch(*tables)["score"].item() > 900
    assert "stored_reward" not in sys.modules
