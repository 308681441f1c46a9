"""What the report gathers, against the simulator's own metrics and policies whose preferences are known."""

import gc
import tracemalloc
from copy import deepcopy

import numpy as np
import pytest

from tests.pooling.towns import random_day, street
from zoo.data.dataset import Dataset
from zoo.evaluation.compare import compare, play
from zoo.evaluation.report import Report, values
from zoo.evaluation.report.tally import Histogram
from zoo.rules.hailing import HighestPrice, TVal
from zoo.rules.pooling import Myopic, Nearest, TimePriced
from zoo.sim.hailing.policy import DECLINE, FirstCome, HailingPolicy
from zoo.sim.pooling import Assignment
from zoo.sim.scenarios import load_scenario

CITY = street(factor=1 + np.arange(24) % 2)
DAY = random_day(np.random.default_rng(0), CITY, 6000, 0, 1440)
HAILING = load_scenario("hailing", resolution=9, vehicles=20, period_min=60)
# The windows cross the hours at which travel times double and halve.
POOLING = load_scenario("pooling", vehicles=40, start_minute=170, minutes=45, span_minutes=135)


def gathered(policy, scenario):
    report = Report({"own": policy}, scenario, Dataset(CITY, [], [], [DAY], {}))
    compare({"own": policy}, scenario, CITY, [DAY], [0], [report.listen], report.recorders)
    return report


def test_a_histogram_leaves_out_the_unserved_and_keeps_the_extremes():
    histogram = Histogram()
    histogram.add(np.array([-1e-9, 1e-7, 0.25, np.nan, 1e6]))
    minutes, share = histogram.cumulative()
    assert minutes[3] == 0.3 and share[[0, 2, 3, -2, -1]].tolist() == [0.5, 0.5, 0.75, 0.75, 1]


def test_waits_and_detours_agree_with_the_simulator():
    tally, outcomes = gathered(Myopic(), POOLING).tallies["own"], play(Myopic(), POOLING, CITY, DAY, 0)
    served = [np.count_nonzero(outcome.vehicle >= 0) for outcome in outcomes]
    assert tally.by_origin.sum(axis=0).tolist() == [sum(served), sum(len(x.orders) for x in outcomes) - sum(served)]
    for histogram, metrics in ((tally.wait, ["confirmation_min", "pickup_min"]), (tally.ride, ["detour_min"])):
        expected = np.average([sum(x.metrics[key] for key in metrics) for x in outcomes], weights=served)
        assert np.average(histogram.cumulative()[0], weights=histogram.counts) == pytest.approx(expected, abs=0.1)


def test_memory_does_not_grow_with_episodes(monkeypatch):
    monkeypatch.setattr(values, "MOST_MATCHES", 100)
    report, steps = gathered(Myopic(), POOLING), []
    outcome = play(Myopic(), POOLING, CITY, DAY, 0, lambda *step: steps.append(step))[0]
    tracemalloc.start()
    for episode in range(100):
        report.listen("own", episode, deepcopy(outcome))
        report.recorders["own"](*steps[5])
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 60_000


def test_probes_recover_a_table_of_values():
    worth = np.arange(12.0) ** 2
    maps = gathered(TVal(np.tile(worth, (25, 1)), gamma=0.9), HAILING).recorders["own"].maps()
    assert [each.minute // 60 for each in maps] == pytest.approx([4, 12, 20], abs=1)
    for each in maps:  # the usual trip takes one period
        np.testing.assert_allclose(each.values, 0.9 * (worth - np.median(worth)))


def test_probes_are_not_misled_by_their_own_crowd_or_by_declined_cells():
    class Watchful(HailingPolicy):
        def score(self, observation, rng):
            is_crowded = np.bincount(observation.origin, minlength=12) > observation.idle
            scores = observation.destination + 100.0 * (observation.destination == observation.origin)
            return np.where(is_crowded[observation.origin] | (observation.destination == 11), DECLINE, scores)

    found = gathered(Watchful(), HAILING).recorders["own"].maps()[0].values
    assert np.isnan(found[11]) and found[:11] == pytest.approx(np.arange(11) - 5, abs=1)


def test_match_scores_reveal_a_premium_on_one_destination():
    class LikesFive(TimePriced):
        def score(self, observation, rng):
            orders, order = observation.orders, observation.pairs.order
            return super().score(observation, rng) + (orders.destination[order] == 5) + 0.3 * orders.origin[order]

    (only,) = gathered(LikesFive(), POOLING).recorders["own"].maps()
    np.testing.assert_allclose(only.values, np.arange(12) == 5, atol=1e-4)


class Scoreless(Myopic):
    def act(self, observation, rng):
        chosen = super().act(observation, rng)
        return Assignment(chosen.vehicle, chosen.order)


@pytest.mark.parametrize("kind", [FirstCome, HighestPrice, Nearest, Myopic, TimePriced, Scoreless])
def test_a_policy_that_ignores_places_gets_no_map(kind):
    assert gathered(kind(), HAILING if kind.task == "hailing" else POOLING).recorders["own"].maps() == []
