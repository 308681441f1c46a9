"""The first sentences, for comparisons whose figures are set by hand."""

import numpy as np
import pytest

from tests.pooling.towns import day_of, street
from zoo.data.dataset import FITTED_ON_TEST_DAYS, Dataset
from zoo.evaluation.compare import _summarise
from zoo.evaluation.report.opening import opening
from zoo.evaluation.report.standings import Standings
from zoo.evaluation.report.trust import trust
from zoo.evaluation.weighting import Measured
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.task import view

CITY, DAY = street(), day_of([1, 1439], [0, 1], [1, 0])
SCENARIO = load_scenario("street", vehicles=30).resolve(CITY)
USUAL = {"profit": 1000, "income": 2000, "service_rate": 0.8, "wait_min": 4, "km": 500, "empty_share": 0.4}
RULES = {"nearest", "planner"}


def told(policies, days=1, seeds=3, orders=5000, notes=()):
    """`policies` hold the metrics that differ from the usual ones: one number, or one for each episode."""
    rows = {
        name: [
            Measured({key: float(np.resize(x, days * seeds)[row]) for key, x in (USUAL | own).items()}, {}, {})
            for row in range(days * seeds)
        ]
        for name, own in policies.items()
    }
    results = _summarise(rows, None, SCENARIO, CITY, [DAY] * days, range(seeds))
    results.data = {"travel_error": 0.2, "notes": list(notes)}
    standings, kinds = Standings.of(results, RULES), dict.fromkeys(policies, "something")
    words = opening(results, standings, kinds, view(SCENARIO, CITY, [DAY]), orders)
    return words, dict(trust(results, standings, Dataset(CITY, [], [], [DAY], results.data)))


def test_a_winning_model_is_measured_against_the_best_rule_and_then_the_baseline():
    mine = {"profit": [1209, 1210, 1211], "service_rate": 0.825, "wait_min": 4.5, "empty_share": 0.3}
    words, points = told({"nearest": {}, "planner": {"profit": 1100}, "mine": mine, "other": {"profit": 1200}})
    assert words.headline == "“mine” won, with 10.0% more profit than “planner” (the best rule), but longer waits"
    assert words.head_to_heads[1].sentence == (
        "Against “nearest”, “mine” made 210 more profit a day (+21.0%), served 2.5 more of every 100 orders, "
        "picked riders up 0.50 minutes later and drove 50 fewer km empty a day."
    )
    assert [(x.signed, x.both, x.verdict) for x in words.head_to_heads[0].differences] == [
        ("+110", "1,210 against 1,100", "better"),
        ("+2.5 points", "82.5% against 80.0%", "better"),
        ("+0.50 min", "4.50 min against 4.00 min", "worse"),
        ("\N{MINUS SIGN}50 km", "150 km against 200 km", "better"),
    ]
    assert "same 5,000 orders of 1 day" in words.compared and "and 1 other." in words.compared
    # 10 ± 4.303 / √3, of 1,200
    assert "“mine” over “other” is between +0.63% and +1.0%" in points["The lead is clear, but it rests on 1 day."]


def test_a_model_that_loses_is_said_to_lose():
    words, _ = told({"nearest": {}, "planner": {"profit": [1099, 1100, 1101]}, "mine": {"profit": 880}})
    assert words.headline == "“planner” won, with 25.0% more profit than “mine”"
    assert [x.rival for x in words.head_to_heads] == ["mine", "nearest"]


@pytest.mark.parametrize(
    ("profit", "size", "start"),
    [
        ([1100, 950, 1010], {}, "No clear winner"),
        (1000, {"seeds": 1}, "No clear winner"),
        (1100, {"seeds": 1}, "“mine” came first on 1 day,"),
        (1100, {"days": 2}, "“mine” came first on 2 days,"),  # every seed plays alike
        ([1099, 1101], {"orders": 199}, "No winner"),
    ],
)
def test_no_win_is_claimed_without_evidence(profit, size, start):
    words, points = told({"mine": {"profit": profit}, "nearest": {}}, **size)
    assert words.headline.startswith(start)
    assert ("The lead could be chance." in points) == ("orders" not in size and profit != 1000)


def test_trust_counts_the_days_won_and_repeats_the_notes_that_bear_on_it():
    notes = ["mine was trained on these dates.", FITTED_ON_TEST_DAYS, "Times were rounded."]
    _, points = told({"mine": {"profit": [1100] * 7 + [999]}, "nearest": {}}, days=8, seeds=1, notes=notes)
    assert "ahead on 7 of the 8 days" in points["The lead holds from day to day."]
    assert notes[0] in points.values() and notes[2] not in points.values() and "The test is not independent." in points
