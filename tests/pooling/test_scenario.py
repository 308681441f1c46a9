import sys

import numpy as np
import pytest

from tests.pooling.towns import day_of, random_day, street
from zoo.city import draw_days, load_city
from zoo.errors import ZooError
from zoo.rules.pooling import Myopic
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario, reopened, scenario_from, scenario_values, stored_scenario, with_changes


def street_with_demand(orders_by_hour):
    """All of it starts at node 3."""
    rate = np.zeros((24, 6, 12))
    for hour, orders in orders_by_hour.items():
        rate[hour, :, 3] = orders / 6
    return street(origin_rate=rate.reshape(-1, 12))


def test_the_benchmark_windows():
    city = load_city("manhattan")
    (day,) = draw_days(city, [0])

    def windows(name, **fields):
        simulators = load_scenario(name, **fields).simulators(city, day, 0)
        return [(s.start_minute, len(s.orders), len(s.observe().vehicles)) for s in simulators]

    assert windows("pooling") == [(start, 3750, 1000) for start in (1080, 1110, 1140, 1170)]
    assert windows("pooling", minutes=120, vehicles=50) == [(1080, 15_000, 50)]
    assert sum(orders for _, orders, _ in windows("pooling_rush")) == ((day.minute >= 1080) & (day.minute < 1200)).sum()
    assert windows("pooling", orders_per_vehicle=5)[0] == (1080, 3750, 750)
    assert [start for start, _, _ in windows("pooling", span_minutes=480, minutes=240)] == [960, 1200]
    assert [start for start, _, _ in windows("pooling", start_minute=1380, span_minutes=60)] == [1380, 1410]


@pytest.mark.parametrize("fields", [{"start_minute": 1380, "span_minutes": 61}, {"start_minute": 1321}])
def test_a_span_past_midnight_is_refused(fields):
    with pytest.raises(ZooError, match="run past midnight"):
        load_scenario("pooling", **fields)


@pytest.mark.parametrize("fields", [{"orders_per_vehicle": 5}, {"start_minute": 1370}, {"span_minutes": 600}])
def test_a_stored_scenario_plays_as_it_did_though_its_settings_had_no_effect(fields):
    city = load_city("manhattan")
    values = scenario_values(load_scenario("pooling").resolve(city)) | fields
    opened = with_changes(reopened(stored_scenario(values), city), {"capacity": 2})
    assert scenario_values(opened.resolve(city)) == values | {"capacity": 2}


@pytest.mark.parametrize(
    ("demand", "fields", "start", "span", "vehicles"),
    [
        ({7: 100, 8: 150, 9: 150, 18: 160}, {}, 480, 120, 20),
        ({14: 150}, {}, 840, 60, 20),
        ({14: 150}, {"minutes": 120}, 840, 120, 20),
        ({23: 150}, {}, 1380, 60, 20),
        ({8: 150, 9: 150, 18: 75, 19: 75}, {"start_minute": 1080}, 1080, 120, 10),
        ({8: 150, 9: 150}, {"orders_per_minute": 1}, 480, 120, 8),
        ({8: 150, 9: 150}, {"vehicles": 7}, 480, 120, 7),
        ({0: 1}, {}, 0, 60, 1),
    ],
)
def test_another_city_gets_its_busiest_windows_and_a_fleet_to_match(demand, fields, start, span, vehicles):
    city = street_with_demand(demand)
    scenario = load_scenario("pooling", **fields).resolve(city)
    assert (scenario.start_minute, scenario.span_minutes, scenario.vehicles) == (start, span, vehicles)
    assert scenario.resolve(city) == scenario == scenario_from(scenario_values(scenario))
    near_demand = load_scenario("pooling", **fields)
    assert set(next(near_demand.simulators(city, day_of([], [], []), 0)).observe().vehicles.node) == {3}


def test_a_window_without_orders_has_no_reward_and_undefined_averages():
    simulator = next(load_scenario("pooling").simulators(street_with_demand({8: 150}), day_of([5], [0], [1]), 0))
    metrics = rollout(simulator, Myopic(), None).metrics
    assert (metrics.pop("reward"), metrics.pop("income")) == (0, 0)
    assert np.isnan(list(metrics.values())).all()


def test_training_windows_cover_the_hours_that_have_orders():
    city, rng, scenario = street(), np.random.default_rng(0), load_scenario("pooling")
    days = [random_day(rng, city, 200, 600, 660), day_of([], [], []), random_day(rng, city, 200, 1380, 1440)]
    starts = {scenario.training_simulator(city, days, rng, minutes=55).start_minute for _ in range(200)}
    assert starts == {*range(600, 606), *range(1380, 1386)}
    assert scenario.training_simulator(city, days[:1], rng, minutes=90).start_minute == 600
    with pytest.raises(ZooError, match="no orders"):
        scenario.training_simulator(city, days[1:2], rng)


def test_a_reward_path_is_imported_only_by_a_simulator(tmp_path, monkeypatch):
    (tmp_path / "stored_reward.py").write_text("def flat(pairs, observation): return pairs.reward * 0 + 1")
    monkeypatch.syspath_prepend(tmp_path)
    scenario = scenario_from(scenario_values(load_scenario("pooling", reward="stored_reward.flat"))).resolve(street())
    assert "stored_reward" not in sys.modules
    next(scenario.simulators(street(), day_of([], [], []), 0))
    assert sys.modules.pop("stored_reward")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("capacity", 7),
        ("capacity", 0),
        ("vehicles", 10**9),
        ("vehicles", 2.5),
        ("minutes", 0),
        ("max_detour_min", float("nan")),
        ("late_cost", "high"),
        ("thin", None),
        ("reward", 3),
    ],
)
def test_a_bad_field_is_named(field, value):
    with pytest.raises(ZooError, match=f"scenario.{field} must be"):
        load_scenario("pooling", **{field: value})


def test_too_many_waiting_orders_are_refused_before_the_first_step():
    day = random_day(np.random.default_rng(0), street(), 50_001, 0, 2)
    with pytest.raises(ZooError, match="50,001 orders"):
        next(load_scenario("pooling", start_minute=0).simulators(street(), day, 0))
