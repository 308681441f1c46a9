"""Routes of drop-offs, orders that wait, samples of a step and the range of fleets, against independent answers."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import zoo
from tests.triple_bert.cases import CITY, PAIR_HEAD, busy_day, observations, scenario_of, shaken, small_run
from zoo.city import load_city
from zoo.datamodules.variety import Variety
from zoo.features.dropoff_view import DESCRIBED_PLACES, FLEET_FEATURES, PLACE_WIDTH, DropoffView
from zoo.features.shortlist import likely_pairs
from zoo.learners.pooling.experience import Batch, Step
from zoo.learners.pooling.explorer import Explorer, Keeping
from zoo.learners.pooling.losses import order_returns
from zoo.learners.pooling.policy import Noise
from zoo.learners.pooling.sampling import sampled
from zoo.sim.pooling import Assignment, Orders, PoolingObservation, Riders, Vehicles
from zoo.training.run_config import new_config

RNG = np.random.default_rng
RELEASED = str(Path(__file__).parents[1] / "released/v0.1/models/triple_bert")
OWN = DESCRIBED_PLACES * PLACE_WIDTH


def idle_fleet(city, scenario, nodes, origins, destinations):
    vehicles = Vehicles(np.array(nodes), np.zeros(len(nodes)), np.full(len(nodes), 3))
    orders = Orders(np.array(origins), np.array(destinations), *np.ones((3, len(origins))))
    return PoolingObservation(city, scenario, 18, vehicles, Riders.none(len(nodes)), orders)


def test_a_pairs_row_describes_the_plan_that_the_simulator_then_drives():
    simulator, checked = next(scenario_of(vehicles=4).simulators(CITY, busy_day(), 0)), 0
    while not simulator.done:
        seen = simulator.observe()
        pairs = seen.pairs
        rows, chosen = DropoffView().frame(seen, pairs).pairs[:, OWN:], pairs.match(pairs.reward)
        simulator.step(Assignment(pairs.vehicle[chosen], pairs.order[chosen]))
        plan = simulator.observe().plan  # a minute later
        for row, v in zip(rows[chosen], pairs.vehicle[chosen], strict=True):
            if plan.riders[v] == seen.plan.riders[v] + 1 > 1:
                assert row[2] + 1 == plan.riders[v] and row[3] == (plan.free_seats[v] == 0)
                assert 7 * (row[7] + 1.5) == pytest.approx(plan.empty_min[v] + 1, abs=1e-3)
                assert 6 * (row[11] + 0.5) == pytest.approx(plan.detour_min[v].max(), abs=1e-3)
                checked += 1
    assert checked >= 3


def test_a_route_reads_the_same_before_it_is_booked_as_after():
    """The order starts where the vehicle stands, so booking it changes nothing but who holds the description."""
    no_boarding = replace(CITY, travel=replace(CITY.travel, boarding_min=0.0))
    before = idle_fleet(no_boarding, scenario_of(), [1], [1], [4])
    riders = Riders(*(np.array([[x]]) for x in (1, 1, 4, 0.0, 0.0)))
    after, view = replace(before, riders=riders), DropoffView()
    booked = view.frame(before, before.pairs).pairs[0, : -2 - FLEET_FEATURES]
    np.testing.assert_allclose(booked, view.frame(after, after.pairs).vehicles[0, : len(booked)], atol=1e-5)


def test_the_shortlist_spreads_equal_vehicles_over_the_orders():
    pairs = idle_fleet(CITY, scenario_of(), [0] * 60, [1] * 40, [3] * 40).pairs
    by_merit, likely = pairs.best(pairs.reward, 6, 2), likely_pairs(pairs, 6, vehicles=60)
    assert len(likely) <= 40 * 6 + 60 * 2
    assert len(likely.match(likely.reward)) == 40 and len(by_merit.match(by_merit.reward)) == 8


def test_a_twentieth_of_the_pairs_holds_almost_the_best_matching():
    city, rng = load_city("manhattan"), RNG(0)
    rate = city.demand.origin_rate.sum(axis=0, dtype=float)
    trips = rng.choice(len(rate), (2, 100), p=rate / rate.sum())
    pairs = idle_fleet(city, scenario_of(city), rng.integers(len(rate), size=1500), *trips).pairs
    likely = likely_pairs(pairs, 10, vehicles=1500)
    best, found = (own.reward[own.match(own.reward)].sum() for own in (pairs, likely))
    assert len(likely) < len(pairs) / 20 and found > 0.97 * best


def test_an_order_that_is_left_is_worth_its_next_price():
    found = order_returns(np.array([7, 3, 9, 1]), np.array([5, 7, 1]), np.array([0.5, 2.0, 4.0], np.float32))
    assert found.tolist() == [2, 0, 0, 4]
    assert order_returns(np.array([0]), np.zeros(0, int), np.zeros(0, np.float32)).tolist() == [0]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A method in stage 2, and an episode's steps with their targets, beside the simulator's own numbers of orders."""
    run = small_run(tmp_path_factory.mktemp("run"), "triple_bert", "model.pretrain_epochs=0", "model.sample=null")
    method, rng, numbers = run.method, RNG(0), []
    method.trainer = run.trainer
    shaken(method.policy)
    collector, simulator = (
        method.collector(),
        next(scenario_of(vehicles=3, base_reward=50.0).simulators(CITY, busy_day(), 0)),
    )
    explorer = Explorer(method.policy, Noise(0.3, 0), Keeping(None, price_share=1.0, marginal=True))
    while not simulator.done:
        numbers.append(simulator._present()[1].tolist())
        simulator.step(explorer.act(simulator.observe(), rng))
    with torch.no_grad():
        return method, collector.with_returns(collector.chunks(explorer.steps[rng]), 0.5, rng), numbers


def test_replay_follows_each_order_to_the_next_step(played):
    _, steps, numbers = played
    for t, step in enumerate(steps[:-1]):
        price = dict(zip(numbers[t + 1], steps[t + 1].price, strict=True))
        expected = np.array([0.5 * price.get(number, 0) for number in numbers[t]])
        expected[step.frame.pair_order[step.taken]] = np.nan
        np.testing.assert_allclose(step.order_returns, expected, rtol=1e-5)
    assert np.nansum(np.concatenate([step.order_returns for step in steps])) > 0


def test_a_pairs_credit_is_its_term_in_the_teams_value(played):
    method, steps, _ = played
    batch = Batch.of([max(steps, key=lambda step: len(step.taken))])
    taken, sets, order_sets = batch.critic_inputs
    critics = deepcopy(method.critics)
    for twin in critics.twins:  # readouts that ignore their tokens, so that no term depends on the other pairs
        twin.pair.bias.data.fill_(0.25), twin.order.bias.data.fill_(2.0)
    estimate = method.network(batch.frames)
    whole = critics(estimate, batch.frames, taken, sets, order_sets)
    without = critics(estimate, batch.frames, taken[1:], type(sets).of(np.array([len(taken) - 1])), order_sets)
    torch.testing.assert_close(3 * (whole.team - without.team)[:, 0], whole.credit[:, 0])
    can_wait = batch.frames.orders[batch.frames.pair_order[taken], -1]
    assert can_wait.any()
    torch.testing.assert_close(whole.credit[0], estimate.score[taken] + 0.25 - 2 * can_wait)


def test_a_sample_of_a_step_is_scored_as_in_the_whole(played):
    method, steps, _ = played
    whole = max(steps, key=lambda step: np.isfinite(step.returns[step.frame.pair_vehicle[step.taken]]).sum())
    part = sampled(whole, 1, RNG(0))
    assert len(part.taken) == 1 and len(part.frame.orders) <= 2 and len(part.frame.vehicles) <= 2

    def q_and_target(step):
        batch = Batch.of([Step.of(step.record())])
        q = method.network(batch.frames).q(batch.frames, batch.taken).detach().numpy()
        return dict(zip(step.frame.fleet_row.tolist(), zip(q, step.returns, strict=True), strict=True))

    expected = q_and_target(whole)
    for vehicle, found in q_and_target(part).items():
        np.testing.assert_allclose(found, expected[vehicle], atol=1e-4)


def test_orders_have_positions_in_a_models_own_city_alone():
    view, seen = zoo.load("triple_bert-manhattan", CITY, scenario_of()).view, observations()[3]
    abroad, at_home = (own.frame(seen, seen.pairs).orders for own in (view, replace(view, home=CITY.sha256)))
    assert view.home == load_city("manhattan").sha256 and not abroad[:, :2].any()
    np.testing.assert_array_equal(at_home[:, :2], CITY.grid.unit_xy[seen.orders.origin])


def test_a_longer_window_is_discounted_more_slowly(tmp_path):
    collector, discounts = small_run(tmp_path, "deeppool", "model.discount=0.0625").method.collector(), []
    collector.records = lambda steps, discount, rng: discounts.append(discount)
    for minutes in (5, 30, 60, 200):
        simulator = next(scenario_of(vehicles=1, minutes=minutes).simulators(CITY, busy_day(), 0))
        collector([simulator], [RNG(0)], [0.1, 0.0])
    assert discounts == [0.0625, 0.0625, 0.25, 0.5]


def test_the_range_of_fleets_is_covered_and_kept_to():
    usual, rng = scenario_of(vehicles=100, orders_per_vehicle=3.0), RNG(0)
    drawn = [Variety(0.5, [0.25, 4], [0.5, 2], [1, 4], [30, 120]).draw(usual, rng) for _ in range(400)]
    varied = [scenario for scenario, _ in drawn if scenario is not usual]
    fleets, loads = np.array([(x.vehicles, 30 * x.orders_per_minute / x.vehicles) for x in varied]).T
    assert 160 < len(varied) < 240 and {minutes for _, minutes in drawn} == {30, 120}
    assert 25 <= fleets.min() < 30 and 330 < fleets.max() <= 400 and 75 < np.median(fleets) < 130
    assert 1.5 <= loads.min() < 1.7 and 5.3 < loads.max() <= 6 and {x.capacity for x in varied} == {1, 4}


def test_with_cars_to_spare_the_published_model_sends_the_one_at_the_kerb():
    policy, city, rng, minutes = zoo.load("triple_bert-manhattan"), load_city("manhattan"), RNG(0), []
    rate = city.demand.origin_rate.sum(axis=0, dtype=float)
    for origin, destination in rng.choice(len(rate), (100, 2), p=rate / rate.sum()):
        seen = idle_fleet(city, policy.scenario, [origin, *rng.integers(len(rate), size=999)], [origin], [destination])
        minutes += seen.pairs_of(policy.act(seen, rng)).pickup_min.tolist()
    assert len(minutes) == 100 and np.mean(np.array(minutes) == 0) >= 0.9 and max(minutes) < 2.5


def test_a_model_with_a_pair_head_is_fine_tuned_with_it_on_the_range_of_fleets(tmp_path):
    saved = zoo.load(RELEASED)
    settings = (
        "model.policy.view.shortlist=5",
        "datamodule.variety.share=1",
        "datamodule.variety.seats=[1,2,3,4,5,6]",
        "datamodule.first_episodes=10",
    )
    policy = new_config(["model=triple_bert", f"init={RELEASED}", *settings])["model"]["policy"]
    assert policy == saved.settings | {"view": saved.settings["view"] | {"shortlist": 5}}

    run = small_run(tmp_path, "triple_bert", PAIR_HEAD, "datamodule.batch_size=6", *settings)
    run.fit()
    assert len({episode.steps[0]["riders"].shape[1] for episode in run.source.episodes}) > 1


@pytest.mark.parametrize(("model", "init"), [("triple_bert", "iddqn-manhattan"), ("iddqn", "triple_bert-manhattan")])
def test_a_fine_tuned_model_has_a_bert_only_if_its_method_does(model, init):
    actor = new_config([f"model={model}", f"init={init}"])["model"]["policy"]["actor"]
    assert bool(actor["bert"]) == (model == "triple_bert")
