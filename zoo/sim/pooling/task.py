"""The pooling task's record. `zoo.sim.tasks` says what each part is for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from zoo.arrays import Floats
from zoo.city import DAY_MIN, City, Day
from zoo.sim.pooling import PoolingObservation, PoolingScenario
from zoo.sim.protocol import Outcome, Policy, Simulator
from zoo.sim.scenarios import load_scenario
from zoo.sim.tasks import Task, TaskView

CHECK_MINUTES = 15


def view(scenario: PoolingScenario, city: City, days: Sequence[Day]) -> TaskView:
    assert scenario.start_minute is not None and scenario.span_minutes is not None
    windows = max(1, scenario.span_minutes // scenario.minutes)
    end = min(scenario.start_minute + windows * scenario.minutes, DAY_MIN)
    starts = list(range(scenario.start_minute, end, scenario.minutes))

    def detour_min(outcome: Outcome) -> Floats:
        orders = outcome.orders
        window = (orders.minute.astype(np.int64) - starts[0]) // scenario.minutes
        hour = (starts[0] + window * scenario.minutes) // 60  # a window keeps its first hour's travel times
        return outcome.dropoff_min - outcome.pickup_min - city.travel.minutes(orders.origin, orders.destination, hour)

    return TaskView(
        *city.grid.hexagons,
        episode=f"a window of {scenario.minutes} minutes ({len(starts)} a day), with {scenario.vehicles:,} vehicles",
        starts=starts,
        span=(starts[0], end),
        span_name=f"in {end - starts[0]} minutes",
        ride_min=detour_min,
        ride_name="Detour",
        waits_caption="A detour is the time aboard beyond the direct trip's.",
        objective="points for each order served, less penalties for riders' time",
        step_min=1,
    )


def check_episode(scenario: PoolingScenario, city: City, day: Day) -> tuple[str, Callable[[], Simulator]]:
    short = replace(scenario, minutes=CHECK_MINUTES, reward=None)  # a stored reward is never imported
    words = f"the first {CHECK_MINUTES} minutes of the evaluation on {day.label}"
    return words, lambda: next(short.simulators(city, day, 0))


def match_scores(policy: Policy, observation: PoolingObservation, rng: np.random.Generator) -> Floats:
    return policy.act(observation, rng).score


def model_limits(scenario: Mapping[str, Any], city: str) -> list[str]:
    limits = [
        f"Its own scenario is in {city}, with {scenario['vehicles'] or 0:,} vehicles of {scenario['capacity']} seats. "
        "It runs on other fleets and cities, but these scores say nothing of them.",
        f"It keeps pick-ups within {scenario['max_pickup_min']} minutes and detours within "
        f"{scenario['max_detour_min']}, by the fitted travel times. Idle vehicles stay put.",
        "It is trained for the scenario's reward, not for the most orders served or even service across the city.",
    ]
    if scenario["reward"]:
        limits.append(f"It was trained with the custom reward {scenario['reward']}; the check uses the standard one.")
    return limits


TASK = Task(
    scenario_class=PoolingScenario,
    default_scenario=partial(load_scenario, "pooling"),
    dispatcher="zoo.sim.pooling.dispatch:DISPATCHER",
    view=view,
    too_few_trips_advice="Give more trips, or set scenario.start_minute.",
    check_episode=check_episode,
    match_scores=match_scores,
    model_limits=model_limits,
)
