from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.dispatch.snapshot import snapshot
from tests.dispatch.untrained import hailing_model, pooling_model
from zoo.city import draw_days

MADE = {"untrained hailing": hailing_model, "untrained pooling": pooling_model}
MADE["untrained with a clock"] = partial(pooling_model, model="triple_bert_paper")
RULES = ["first_come", "highest_price", "nearest", "myopic", "time_priced"]


@cache
def evening():
    (day,) = draw_days(zoo.load_city("manhattan"), [3])
    return day.select((day.minute >= 17.5 * 60) & (day.minute < 19 * 60))


def states(policy, steps):
    """The simulator, after each of the policy's own decisions, with the next one."""
    city, scenario = policy.city_and_scenario()
    scenario = replace(scenario, vehicles=3000 if policy.task == "hailing" else 200)
    simulator = next(scenario.simulators(city, evening(), 0))
    while policy.task == "hailing" and not len(simulator.observe().origin):
        simulator.step([])
    for _ in range(steps):
        assignment = policy.act(simulator.observe(), np.random.default_rng(7))
        yield simulator.observe(), snapshot(simulator, city), assignment
        simulator.step(assignment)


@pytest.mark.parametrize("name", [*zoo.list_models(), *MADE, *RULES])
def test_dispatch_chooses_what_the_simulator_does(name):
    policy, chosen = MADE[name]() if name in MADE else zoo.load(name), 0
    for observation, tables, assignment in states(policy, 5 if policy.task == "hailing" else 8):
        matches = policy.dispatch(*tables, seed=7)
        chosen += len(matches)
        if policy.task == "pooling":
            assert matches["vehicle_id"].tolist() == assignment.vehicle.tolist()
            assert matches["order_id"].tolist() == assignment.order.tolist()
            np.testing.assert_allclose(matches["score"], assignment.score, atol=1e-4)
        else:
            assert matches["order_id"].tolist() == assignment.tolist()
            vehicles = tables.vehicles.iloc[matches["vehicle_id"]]
            node = policy.city.grid.locate(vehicles["lat"].to_numpy(), vehicles["lon"].to_numpy())
            assert (policy.scenario.cells(policy.city)[1][node] == observation.origin[assignment]).all()
            assert matches["vehicle_id"].is_unique and (vehicles["ready_min"] == 0).all()
    assert chosen > 100


@pytest.mark.parametrize("rule", ["first_come", "myopic"])
def test_the_policy_is_shown_the_simulators_own_observation(rule):
    policy, shown = zoo.load(rule), []
    *_, (observation, tables, _) = states(policy, 6)
    score = policy.score
    policy.score = lambda seen, rng: shown.append(seen) or score(seen, rng)
    policy.dispatch(*tables)

    def numbers(seen):
        records = [seen] if policy.task == "hailing" else [seen, seen.vehicles, seen.riders, seen.orders]
        fields = {(type(x), key): value for x in records for key, value in vars(x).items()}
        return {key: value for key, value in fields.items() if isinstance(value, np.ndarray | int | float)}

    own = {key: value for key, value in numbers(observation).items() if not key[1].startswith("order_")}
    assert len(own) >= 10
    for key, value in own.items():
        np.testing.assert_allclose(numbers(shown[0])[key], value, atol=1e-8, err_msg=key[1])


@pytest.mark.parametrize("make", [hailing_model, pooling_model])
def test_threads_get_the_answers_of_lone_calls_and_no_table_changes(make):
    policy = make()
    calls = [tables for _, tables, _ in states(policy, 3)]
    copies = [(tables.vehicles.copy(), tables.orders.copy()) for tables in calls]
    alone = [policy.dispatch(*tables) for tables in calls]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda tables: policy.dispatch(*tables), calls * 4))
    for matches, expected in zip(together, alone * 4, strict=True):
        pd.testing.assert_frame_equal(matches, expected)
    for tables, (vehicles, orders) in zip(calls, copies, strict=True):
        assert tables.vehicles.equals(vehicles) and tables.orders.equals(orders)


def test_a_tenth_of_a_period_is_valued_like_the_whole():
    policy = hailing_model()
    policy.beta_floor = 1.0  # no sampling
    ((_, (_, orders, now, _), _),) = states(policy, 1)
    orders = orders[:40]
    vehicles = pd.DataFrame({"vehicle_id": range(40), "lat": orders["origin_lat"], "lon": orders["origin_lon"]})
    tenfold = (
        pd.concat([vehicles] * 10).assign(vehicle_id=range(400)),
        pd.concat([orders] * 10).assign(order_id=range(400)),
    )

    def scores(*tables, **options):
        return policy.dispatch(*tables, now, **options).sort_values("order_id")["score"][:40].to_numpy()

    np.testing.assert_allclose(scores(vehicles, orders, window_min=1), scores(*tenfold), atol=1e-5)
    assert np.abs(scores(vehicles, orders) - scores(*tenfold)).max() > 1e-3


def test_a_model_takes_vehicles_larger_than_it_was_trained_on():
    policy = pooling_model()
    ((_, (_, orders, now, _), _),) = states(policy, 1)
    trip = orders.iloc[[0] * 6].assign(order_id=range(6))
    van = [{"vehicle_id": "van", "lat": trip["origin_lat"].iloc[0], "lon": trip["origin_lon"].iloc[0], "capacity": 8}]
    riders = trip[1:].assign(vehicle_id="van", assigned_time=now, pickup_time=now)
    assert policy.dispatch(van, trip[:1], now, riders)["vehicle_id"].tolist() == ["van"]
