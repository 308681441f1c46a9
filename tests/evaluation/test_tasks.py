"""A task that the package has never heard of needs only its scenario, its record and one line."""

from dataclasses import dataclass, replace

import pytest

import zoo
from tests.dispatch.untrained import pooling_model
from zoo.api import plan_comparison
from zoo.hub.card import model_card
from zoo.hub.check import check_score
from zoo.hub.folder import read_description, save_model
from zoo.sim import scenarios, tasks
from zoo.sim.pooling import PoolingScenario
from zoo.sim.pooling.task import TASK as POOLING


@dataclass(frozen=True)
class ShuttleScenario(PoolingScenario):
    task = "shuttle"
    also_accepts = ("pooling",)


SHUTTLE = replace(POOLING, scenario_class=ShuttleScenario, model_limits=lambda *_: ["It drives only shuttles."])


@pytest.fixture(autouse=True)
def shuttle(monkeypatch, tmp_path):
    (file := tmp_path / "shuttle.yaml").write_text(
        "{defaults: [pooling], task: shuttle, name: shuttle, version: 3, vehicles: 5, span_minutes: 30, capacity: 6}"
    )
    files = scenarios._named_files() | {"shuttle": file}
    monkeypatch.setattr(scenarios, "_named_files", lambda: files)
    monkeypatch.setitem(tasks.RECORDS, "shuttle", f"{__name__}:SHUTTLE")


def test_it_is_compared_and_reported(town_city, tmp_path):
    results = zoo.evaluate(["myopic", "nearest"], "shuttle", city=town_city, episodes=1, out=tmp_path / "out")
    same = zoo.load_scenario("pooling", vehicles=5, span_minutes=30, capacity=6)
    expected = zoo.evaluate(["myopic", "nearest"], same, city=town_city, episodes=1)
    assert results.scenario["id"] == "shuttle-v3" and results.paired == expected.paired
    assert "with 5 vehicles" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_its_model_loads_dispatches_and_has_a_card(town_city, tmp_path):
    city = zoo.load_city(town_city)
    model = pooling_model(city)
    model.scenario = zoo.load_scenario("shuttle").resolve(city)
    save_model(tmp_path / "model", model, {})
    policy = zoo.load(tmp_path / "model")
    assert isinstance(policy.scenario, ShuttleScenario)
    description = read_description(tmp_path / "model") | {"check": check_score(policy)}
    assert "It drives only shuttles." in model_card("mine", "mine", description)

    order = {"order_id": "a", "request_time": "2024-03-01 12:00", "origin_lat": 48.85, "origin_lon": 2.35}
    order |= {"destination_lat": 48.855, "destination_lon": 2.36}
    vehicle = {"vehicle_id": 7, "lat": 48.85, "lon": 2.35}
    matches = zoo.load("myopic", city, "shuttle").dispatch([vehicle], [order], "2024-03-01 12:01")
    assert matches[["vehicle_id", "order_id"]].to_numpy().tolist() == [[7, "a"]]


def test_it_takes_only_the_kinds_of_policy_that_it_names(monkeypatch):
    folders = zoo.hub.published.published_folders()
    some = {name: folders[name] for name in ("polarb-manhattan", "cevd-manhattan")}
    monkeypatch.setattr("zoo.api.published_folders", lambda: some)
    listed = plan_comparison(None, "shuttle", {}, {"path": None}, None).policies
    assert list(listed) == ["cevd-manhattan", *ShuttleScenario.rules]
    for name in ("first_come", "polarb-manhattan"):
        with pytest.raises(zoo.ZooError, match="is a hailing policy, and the scenario shuttle is a shuttle task"):
            zoo.load(name, scenario="shuttle")


def test_a_bound_holds_only_in_its_own_task(monkeypatch):
    monkeypatch.setattr(ShuttleScenario, "also_accepts", ("hailing",))
    assert zoo.load("first_come", scenario="shuttle").plays_in.task == "shuttle"
    with pytest.raises(zoo.ZooError, match="hindsight bounds only hailing"):
        zoo.load("hindsight", scenario="shuttle")


def test_an_unknown_task_is_refused_by_name():
    with pytest.raises(zoo.ZooError, match="Unknown task 'ferry'"):
        scenarios.stored_scenario({"task": "ferry", "name": "ferry", "version": 1})
