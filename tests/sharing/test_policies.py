"""The benchmark's rebalancing, rules and route values, against brute force and values worked out on paper."""

from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from tests.building import run_of
from tests.pooling.towns import day_of, maze, random_day, street
from zoo import load, load_scenario
from zoo.features.route_rows import COMPANION_FEATURES
from zoo.features.routes import LIVE_FEATURES, route_tables
from zoo.learners.pooling.losses import lambda_returns
from zoo.learners.pooling.prices import lowest_order_prices
from zoo.rules.pooling_day import MostRequests, Prices, RoutePriced
from zoo.sim.fleet.pairs import Assignment
from zoo.sim.matching import match
from zoo.sim.pooling_day.simulator import PoolingDaySimulator
from zoo.sim.pooling_day.spreading import TICKS_PER_MIN, spread
from zoo.sim.rollout import rollout

RNG = np.random.default_rng


def first_round(city, starts, trips, **fields):
    scenario = load_scenario("pooling_day", vehicles=len(starts), minutes=5, **fields)
    day = day_of([0] * len(trips), *zip(*trips, strict=True))
    return PoolingDaySimulator(city, scenario, day, np.array(starts), RNG(0)).observe()


@pytest.mark.parametrize(("vehicles", "targets"), [(1, 1), (7, 7), (60, 60), (200, 45)])
def test_idle_vehicles_are_spread_evenly_at_the_least_total_time(vehicles, targets):
    rng = RNG(vehicles)
    xy = rng.uniform(0, 30, (80, 2))
    minutes = np.abs(xy[:, None] - xy).sum(axis=2).astype(np.float32)
    node, wanted = rng.integers(80, size=vehicles), rng.integers(80, size=targets)
    goal, seats = spread(minutes, node, wanted), [wanted[seat % targets] for seat in range(vehicles)]
    assert Counter(goal.tolist()) == Counter(seats)
    cost = minutes[node][:, seats]
    assert minutes[node, goal].sum() <= cost[linear_sum_assignment(cost)].sum() + vehicles / TICKS_PER_MIN


def test_myopic_serves_the_most_and_favours_no_vehicle():
    # The vehicle at 4 reaches both requests, and those at 0 and 1 only the first.
    seen = first_round(street(edge_min=1.0), [4, 0, 1], [(2, 9), (5, 9)], tau_s=120)
    chosen = [MostRequests().act(seen, RNG(seed)) for seed in range(200)]
    assert {len(own) for own in chosen} == {2}
    assert 70 < sum(1 in own.vehicle for own in chosen) < 130


def test_time_priced_charges_for_time_and_pays_for_a_busier_end():
    # Six nodes, 2 minutes apart, see 0.1 requests a minute each, and node 3 sees 0.7: 1.2 in all, 0.2 on average.
    city = street(6, origin_rate=np.tile([1.0, 1, 1, 7, 1, 1], (144, 1)))
    seen = first_round(city, [0], [(1, 3)])  # 2 minutes to fetch, 1 to board and 4 to drive
    rise = np.log((0.7 + 0.02) / (0.1 + 0.02))
    for full_load, share in ((0.5, 1), (2.4, 0.5)):
        score = RoutePriced(Prices(0.1, 0.01, 0.2, full_load)).score(seen, RNG(0))
        assert score == pytest.approx([1 + share * (0.2 * rise - 0.1 * 7 - 0.01 * 7)])


def test_a_pair_is_described_as_its_route_is_once_the_order_has_joined_it():
    rng = RNG(0)
    city, scenario = maze(rng), load_scenario("pooling_day", vehicles=12, minutes=60, tau_s=420)
    simulator, compared = scenario.simulator(city, random_day(rng, city, 800, 0, 60), 0), Counter()
    while not simulator.done:
        seen = simulator.observe()
        taken = seen.pairs.select(seen.pairs.match(1 + rng.random(len(seen.pairs))))
        simulator.step(Assignment(taken.vehicle, taken.order))
        if (then := simulator.observe()).minute == seen.minute:
            promised = route_tables(seen, taken.vehicle[:0], taken)[1]
            found = route_tables(then, taken.vehicle, then.pairs)[0]
            np.testing.assert_allclose(promised[:, :-LIVE_FEATURES], found[:, :-LIVE_FEATURES], atol=2e-3)
            compared.update(np.sign(taken.before_dropoff - taken.before_pickup).tolist())
    assert min(compared[0], compared[1]) >= 3


def test_a_pair_knows_whether_another_request_could_ride_along():
    # The first two go the same way from one node. The third goes the other way, too far for any of them to wait.
    seen = first_round(street(20, edge_min=1.0, boarding_min=0.0), [8], [(8, 14), (8, 17), (8, 0)], tau_s=90)
    fit = route_tables(seen, np.zeros(0, np.int32), seen.pairs)[1][:, -COMPANION_FEATURES]
    assert fit[np.argsort(seen.pairs.order)] == pytest.approx([2 * np.exp(-3 / 6), 2, 0])


@pytest.mark.parametrize("seed", range(5))
def test_a_score_less_the_lowest_price_is_what_the_fleet_would_lose_without_the_vehicle(seed):
    rng = RNG(seed)
    table = rng.uniform(-0.5, 1, (7, 5)).clip(0)
    vehicle, order = (side.astype(np.int32) for side in table.nonzero())
    best = match(vehicle, order, score := table[vehicle, order], table.shape)
    price = lowest_order_prices(vehicle, order, score, best, table.shape)
    for pair in best:
        others = np.delete(table, vehicle[pair], axis=0)
        lost = score[best].sum() - others[linear_sum_assignment(others, maximize=True)].sum()
        assert score[pair] - price[order[pair]] == pytest.approx(lost, abs=1e-5)


def test_returns_are_discounted_by_the_minute_and_every_vehicle_pays_the_toll():
    # Vehicle 0 decides twice in minute 0 and again in minute 3. In minute 1 only vehicle 1 does.
    agents = [np.array([agent]) for agent in (0, 0, 1, 0)]
    reward, q, value = ([np.array([x]) for x in own] for own in ([1.0, 1, 1, 1], [0.0] * 4, [9.0, 5, 7, 16]))
    returns = lambda_returns(agents, reward, q, value, 0.5, 0.0, [0, 0, 1, 3], np.array([0, 0.5, 1, 4]))
    assert returns[0] == pytest.approx(1 + 5 - 0.5)
    assert returns[1] == pytest.approx(1 + 0.5 * (-1 + 0.25 * (16 - 4)))


@pytest.mark.parametrize("model", ["triple_bert model.pretrain_epochs=3", "deeppool", "cevd"])
def test_a_model_learns_to_refuse_the_request_that_takes_its_vehicle_out_of_town(model, tmp_path):
    # Trips between nodes 0 and 1 take a minute. Those to node 9 take nine, and the way back as long.
    city = street(10, edge_min=1.0, boarding_min=0.0, origin_rate=np.tile([40.0, 20] + [0.01] * 8, (144, 1)))
    trips = [(minute, *ends) for minute in range(120) for ends in [(0, 1), (1, 0)] * 2 + [(0, 9)] * 2]
    day, scenario = (
        day_of(*zip(*trips, strict=True)),
        load_scenario("pooling_day_500", vehicles=4, capacity=1, minutes=60),
    )
    arguments = f"""
        model={model} scenario=pooling_day_500 trainer.max_epochs=6 datamodule.minutes=40 datamodule.batch_size=8
        datamodule.batches_per_epoch=12 datamodule.episodes_per_epoch=1 datamodule.first_episodes=1 model.tau=0.3
        model.trace=0.9 validation.every=2
    """
    run = run_of(arguments.split(), city, scenario, [day], [day], tmp_path)
    run.fit()
    myopic, learned = (
        rollout(scenario.simulator(city, day, 1), x, RNG(0)) for x in (MostRequests(), run.method.policy)
    )
    assert learned.metrics["reward"] > 1.5 * myopic.metrics["reward"]


def test_routes_are_described_where_no_delay_is_allowed():
    seen = first_round(street(), [1], [(1, 3)], delay_taus=0)
    own, after = route_tables(seen, np.zeros(1, np.int32), seen.pairs)
    assert len(after) == 1 and np.isfinite(own).all() and np.isfinite(after).all()


def test_a_model_of_the_hexagons_plays_the_benchmark_on_its_junctions():
    model = load("deeppool-manhattan")
    assert model.city_for(load_scenario("pooling_day")).name == "manhattan-junctions"
    assert model.city_for(load_scenario("street")) is model.city
