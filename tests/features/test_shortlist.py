import numpy as np

from tests.triple_bert.cases import idle_fleet, view_of
from zoo.city import load_city


def test_the_shortlist_spreads_equal_vehicles_over_the_orders():
    observation = idle_fleet([0] * 60, [1] * 40, [3] * 40)
    by_merit, likely = (
        observation.pairs.best(observation.pairs.reward, 6, 2),
        view_of(shortlist=6).candidates(observation),
    )
    assert len(likely) <= 2 * 40 * 6
    assert len(likely.match(likely.reward)) == 40 and len(by_merit.match(by_merit.reward)) == 8


def test_a_twentieth_of_the_pairs_holds_almost_the_best_matching():
    city, rng = load_city("manhattan"), np.random.default_rng(0)
    rate = city.demand.origin_rate.sum(axis=0, dtype=float)
    trips = rng.choice(len(rate), (2, 100), p=rate / rate.sum())
    observation = idle_fleet(rng.integers(len(rate), size=1500), *trips, city)
    pairs, likely = observation.pairs, view_of(shortlist=10).candidates(observation)
    best, found = (table.reward[table.match(table.reward)].sum() for table in (pairs, likely))
    assert len(likely) < len(pairs) / 20 and found > 0.97 * best
