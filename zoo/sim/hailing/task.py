"""The hailing task's record. `zoo.sim.tasks` says what each part is for."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from zoo.arrays import Floats
from zoo.city import City, Day
from zoo.city.days import busiest_stretch, hours_with_orders
from zoo.city.drivers import UNSERVED
from zoo.sim.hailing.observation import HailingObservation
from zoo.sim.hailing.policy import HailingPolicy
from zoo.sim.hailing.scenario import BENCHMARK_RESOLUTION, HailingScenario
from zoo.sim.protocol import Simulator
from zoo.sim.scenarios import load_scenario
from zoo.sim.tasks import LoggedDay, Task, TaskView

CHECK_MINUTES = 120


def view(scenario: HailingScenario, city: City, days: Sequence[Day]) -> TaskView:
    assert scenario.resolution is not None
    return TaskView(
        *city.grid.coarsen(max(scenario.resolution, min(city.grid.resolution, BENCHMARK_RESOLUTION))),
        episode=f"a day of {scenario.length} periods, with up to {scenario.fleet(city).max():,} vehicles",
        starts=[],
        span=hours_with_orders(days),
        span_name="a day",
        ride_min=lambda outcome: outcome.dropoff_min - outcome.pickup_min,
        ride_name="Trip length",
        waits_caption=f"Orders are assigned and picked up when their {scenario.period_min}-minute period ends. "
        "No ride is shared, so there are no detours; the trip lengths show which orders a policy favours.",
        objective="the fares of the orders served",
    )


def check_episode(scenario: HailingScenario, city: City, day: Day) -> tuple[str, Callable[[], Simulator]]:
    if len(day):
        day = day.select(busiest_stretch(day, CHECK_MINUTES))
    words = f"the orders of the busiest {CHECK_MINUTES} minutes of {day.label}"
    return words, partial(scenario.simulator, city, day, 0)


def match_scores(policy: HailingPolicy, observation: HailingObservation, rng: np.random.Generator) -> Floats:
    if not len(observation.origin):
        return np.zeros(0)
    taken, scores = policy.choose(observation, rng)
    return scores[taken]


def logged_day(scenario: HailingScenario, city: City, day: Day) -> LoggedDay | None:
    if (log := day.drivers) is None:
        return None
    is_covered = np.isfinite(log.on_shift)
    simulated = float(np.repeat(scenario.fleet(city), scenario.period_min)[is_covered].sum())
    ride_min = np.where(log.vehicle == UNSERVED, np.nan, log.dropoff_min - log.pickup_min)
    return LoggedDay(is_covered, float(np.nansum(log.on_shift)), ride_min, lambda outcome: simulated)


def model_limits(scenario: Mapping[str, Any], city: str) -> list[str]:
    return [
        f"It knows only the cells of {city} at H3 resolution {scenario['resolution']}, and periods of "
        f"{scenario['period_min']} minutes. Another city needs its own model.",
        "It was trained and scored where a vehicle takes only orders from its own cell, and never drives empty.",
        "It is trained for the day's income, not for short waits or even service across the city.",
    ]


TASK = Task(
    scenario_class=HailingScenario,
    default_scenario=partial(load_scenario, "hailing"),
    dispatcher="zoo.sim.street.dispatch:DISPATCHER",
    view=view,
    too_few_trips_advice="Give more trips.",
    check_episode=check_episode,
    match_scores=match_scores,
    model_limits=model_limits,
    logged_day=logged_day,
    fleet_caption="Real drivers cruise to their orders; simulated ones wait in their cell.",
)
