"""The last step in fitting a platform's city: play its logged shifts, and account for what the street does better.

A real service does not always send its nearest free vehicle, as drivers decline offers or have the wrong kind of car.
No single row of a log shows that, but the gap between the logged waits and those of `nearest` does.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from zoo.city import City, Day
from zoo.sim.pooling.policy import Nearest
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario

MOST_ROUNDS = 4
ENOUGH_ORDERS, MOST_DAYS = 3000, 3
# Smaller gaps are left alone: in the mean wait as a share of it, and in the share that is lost.
WAIT_TOLERANCE, LOST_TOLERANCE = 0.03, 0.015
LEAST_STRETCH, MOST_STRETCH = 0.5, 4.0


class _Gaps(NamedTuple):
    logged_wait_min: float
    wait_min: float
    drive_min: float  # the part of that which a stretch multiplies
    logged_lost: float
    lost: float


def calibrated(city: City, days: Sequence[Day]) -> City:
    """With `pickup_stretch` and `unanswered`. An order that the log served with an unknown wait counts on no side."""
    fitted, days = city.platform, _usual_days(days)
    if fitted is None or fitted.max_pickup_min is None or not days:
        return city
    standing_min = (fitted.fixed_pickup_min or 0) + (fitted.kerb_min or 0)
    stretch, unanswered = 1.0, 0.0
    for _ in range(MOST_ROUNDS):
        gaps, before = _play(city, days), (stretch, unanswered)
        if abs(gaps.wait_min - gaps.logged_wait_min) > WAIT_TOLERANCE * gaps.logged_wait_min:
            stretch *= 1 + (gaps.logged_wait_min - gaps.wait_min) / gaps.drive_min
            stretch = round(float(np.clip(stretch, LEAST_STRETCH, MOST_STRETCH)), 2)
        if abs(gaps.logged_lost - gaps.lost) > LOST_TOLERANCE:
            unanswered = round(max(1 - (1 - unanswered) * (1 - gaps.logged_lost) / max(1 - gaps.lost, 0.01), 0), 3)
        if (stretch, unanswered) == before:
            break
        # The same vehicles stay in reach.
        limit_min = round(standing_min + max(stretch, 1) * (fitted.max_pickup_min - standing_min), 1)
        platform = replace(fitted, pickup_stretch=stretch, unanswered=unanswered, max_pickup_min=limit_min)
        city = replace(city, platform=platform)
    return city


def _usual_days(days: Sequence[Day]) -> list[Day]:
    """Of those with logged shifts and waits, the few that are nearest in size to the median order's day."""
    logged = [day for day in days if day.shifts is not None and day.logged_wait_min is not None]
    if not logged:
        return []
    sizes = [len(day) for day in logged]
    usual = np.median(np.repeat(sizes, sizes))
    logged.sort(key=lambda day: abs(len(day) - usual))
    return logged[: min(int(np.ceil(ENOUGH_ORDERS / usual)), MOST_DAYS)]


def _play(city: City, days: Sequence[Day]) -> _Gaps:
    scenario, columns = load_scenario("street").for_days(city, days), []
    for day in days:
        outcome = rollout(scenario.simulator(city, day, 0), Nearest(), np.random.default_rng(0))
        assert day.logged_wait_min is not None and outcome.cancelled is not None
        status = np.full(len(day), "completed") if day.logged_status is None else day.logged_status
        drive_min = outcome.pickup_min - outcome.assigned_min - scenario.terms.fixed_approach_min
        is_lost = np.isnan(outcome.pickup_min) & ~outcome.cancelled
        own = np.array([day.logged_wait_min, outcome.pickup_min - day.minute, drive_min, status == "lost", is_lost])
        columns.append(own[:, np.isfinite(day.logged_wait_min) | (status != "completed")])
    gaps = _Gaps._make(np.ma.masked_invalid(np.hstack(columns)).mean(axis=1).filled(np.nan).tolist())
    return gaps._replace(drive_min=max(gaps.drive_min, scenario.least_pickup_min))
