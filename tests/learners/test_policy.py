"""What holds for the policy of every pooling method."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

import zoo
from tests.triple_bert.cases import CITY, METHODS, idle_fleet, observations, scenario_of, selected, shaken, small_run
from zoo.city import draw_days, load_city
from zoo.hub.folder import save_model
from zoo.nets.pooling.batch import collate
from zoo.rules.pooling import Myopic
from zoo.sim.pooling import Orders, Riders, Vehicles
from zoo.sim.rollout import rollout

RNG = np.random.default_rng(0)
PLAYED = observations()


@pytest.fixture(scope="module", params=[name for name in METHODS if name != "iddqn"])  # which is a part of triple_bert
def untrained(request, tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("run"), request.param, "model.policy.view.shortlist=null").method.policy


def rebuilt(policy):
    copy = type(policy)(CITY, policy.scenario, **policy.settings)
    copy.network.load_state_dict(policy.network.state_dict())
    return copy


@pytest.fixture(scope="module")
def policy(untrained):
    return shaken(rebuilt(untrained))


def merit_of(policy, observation):
    ((merit, _),) = policy.appraise(policy.view.show([observation])[1])
    return merit


def test_an_untrained_network_scores_a_pair_by_its_known_reward(untrained):
    if untrained.kind == "triple_bert":  # whose QK-attention starts at random
        untrained = rebuilt(untrained)
        untrained.network.qk.forward = lambda *_: 0
    reward, merit = PLAYED[0].pairs.reward, merit_of(untrained, PLAYED[0])
    np.testing.assert_allclose(merit * untrained.view.reward_unit(CITY, untrained.scenario), reward, rtol=1e-5)
    assert len(untrained.act(PLAYED[0], RNG)) == len(Myopic().act(PLAYED[0], RNG)) > 0


def test_a_batch_scores_as_its_frames_do_alone(policy):
    no_orders = replace(PLAYED[2], orders=selected(PLAYED[2].orders, slice(0)))
    others = observations(vehicles=1)[4], observations(task="street", vehicles=25)[5]
    frames = policy.view.show([PLAYED[1], no_orders, PLAYED[7], *others])[1]
    together, alone = policy.network(collate(frames)), [policy.network(collate([frame])) for frame in frames]
    torch.testing.assert_close(together.score, torch.cat([x.score for x in alone]), atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(together.wait, torch.cat([x.wait for x in alone]), atol=1e-3, rtol=1e-4)


def test_renumbering_the_fleet_changes_no_score(policy):
    observation, order = observations(vehicles=3)[1], np.array([2, 0, 1])
    vehicles, riders = (selected(record, order) for record in (observation.vehicles, observation.riders))
    renumbered = replace(observation, vehicles=vehicles, riders=riders, stops=None)
    if policy.view.neighbours:  # as many as there are others, so that none is listed twice and no tie decides
        policy = rebuilt(policy)
        policy.view = replace(policy.view, neighbours=2)
    tables = [x.pairs.dense(merit_of(policy, x)) for x in (observation, renumbered)]
    assert tables[0].any()
    np.testing.assert_allclose(tables[0][order], tables[1], atol=1e-3)


def test_no_model_reads_the_episodes_clock(policy):
    observation = PLAYED[3]
    assert not observation.plan.available.all()
    for elapsed_min in range(16):
        found = merit_of(policy, replace(observation, elapsed_min=elapsed_min))
        np.testing.assert_allclose(found, merit_of(policy, observation), atol=1e-4)


def test_no_model_takes_an_order_at_a_loss(policy):
    observation = observations(pickup_cost=1000.0, added_cost=1000.0, vehicles=25)[1]
    assert len(observation.pairs) > 0 and len(policy.act(observation, RNG)) == 0


def test_nothing_is_matched_without_orders_or_vehicles(policy):
    nobody = {"vehicles": Vehicles(*np.zeros((3, 0))), "riders": Riders(*np.zeros((5, 0, 1))), "stops": None}
    empty = [replace(PLAYED[1], **nobody), idle_fleet([0], [], [])]
    assert [len(policy.act(observation, RNG)) for observation in empty] == [0, 0]
    assert [len(x) for x in policy.act_many([*empty, PLAYED[0]], [RNG] * 3)] == [0, 0, len(policy.act(PLAYED[0], RNG))]


def test_threads_and_a_rebuilt_policy_decide_alike(policy):
    copy = rebuilt(policy)
    with ThreadPoolExecutor(4) as threads:
        scores = list(threads.map(lambda observation: copy.act(observation, RNG).score.tolist(), PLAYED))
    assert any(scores) and scores == [policy.act(observation, RNG).score.tolist() for observation in PLAYED]


@pytest.fixture(scope="module")
def manhattan():
    return (city := load_city("manhattan")), draw_days(city, [0], scale=0.05)[0]


@pytest.mark.parametrize(("vehicles", "capacity"), [(1, 1), (60, 6)])
def test_a_model_runs_on_another_city_fleet_and_capacity(policy, manhattan, vehicles, capacity):
    city, day = manhattan
    scenario = scenario_of(city, vehicles=vehicles, capacity=capacity, start_minute=1080, minutes=4, km_reward=100.0)
    assert rollout(next(scenario.simulators(city, day, 0)), policy, RNG).metrics["service_rate"] > 0


@pytest.mark.parametrize("model", ["deeppool", "hybrid_sac"])
@pytest.mark.parametrize("capacity", [1, 4])
def test_an_idle_vehicle_on_the_street_takes_the_least_bad_order(model, capacity, tmp_path):
    """Untrained, a model knows only the rewards, and at this cost of a km every order is a loss."""
    policy = small_run(tmp_path, model).method.policy
    first = observations(task="street", capacity=capacity, vehicles=1, km_cost=10.0)[0]
    orders = Orders([0, 0, 0], [2, 2, 2], np.ones(3), [3.0, 9.0, 5.0], np.zeros(3))
    idle = replace(first, vehicles=Vehicles([0], [0], [capacity]), orders=orders)
    assert (idle.pairs.reward < 0).all() and policy.act(idle, RNG).order.tolist() == [1]
    busy = replace(idle, vehicles=Vehicles([0], [0.5], [capacity]))
    assert len(busy.pairs) == 3 and len(policy.act(busy, RNG)) == 0


def test_a_model_that_names_some_of_the_columns_trains_is_saved_and_plays(tmp_path):
    run = small_run(tmp_path, "triple_bert", "+model.policy.columns=[empty_in,riders,load]")
    run.fit()
    save_model(tmp_path / "model", run.method.policy, {})
    loaded = zoo.load(tmp_path / "model")
    assert loaded.view.widths.vehicle == 3 and len(loaded.act(PLAYED[0], RNG)) > 0
    np.testing.assert_array_equal(merit_of(loaded, PLAYED[1]), merit_of(run.method.policy, PLAYED[1]))


def test_a_saved_model_that_names_an_unknown_column_is_refused(tmp_path):
    policy = small_run(tmp_path, "deeppool").method.policy
    policy.settings["columns"][-1] = "weather"  # as a later release might save it
    save_model(tmp_path / "model", policy, {})
    with pytest.raises(zoo.ZooError, match=r"weather.*Upgrade"):
        zoo.load(tmp_path / "model")


def test_with_cars_to_spare_the_published_model_sends_the_one_at_the_kerb(manhattan):
    policy, city, rng, minutes = zoo.load("triple_bert-manhattan"), manhattan[0], np.random.default_rng(0), []
    rate = city.demand.origin_rate.sum(axis=0, dtype=float)
    for origin, destination in rng.choice(len(rate), (100, 2), p=rate / rate.sum()):
        observation = idle_fleet([origin, *rng.integers(len(rate), size=999)], [origin], [destination], city)
        observation = replace(observation, scenario=policy.scenario)
        minutes += observation.pairs_of(policy.act(observation, rng)).pickup_min.tolist()
    assert len(minutes) == 100 and np.mean(np.array(minutes) == 0) >= 0.9 and max(minutes) < 2.5
