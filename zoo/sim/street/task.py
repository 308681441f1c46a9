"""The street task's record. `zoo.sim.tasks` says what each part is for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from zoo.city import DAY_MIN, City, Day
from zoo.city.days import busiest_stretch, hours_with_orders
from zoo.sim.pooling.task import match_scores
from zoo.sim.protocol import Simulator
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.logged import data_limits, logged_day, set_up
from zoo.sim.street.scenario import StreetScenario
from zoo.sim.street.zones import RESOLUTION
from zoo.sim.tasks import Task, TaskView

CHECK_MINUTES = 60


def view(scenario: StreetScenario, city: City, days: Sequence[Day]) -> TaskView:
    fleet = "the logged shifts"
    if scenario.vehicles is not None or all(day.shifts is None for day in days):
        fleet = f"{len(scenario.roster(city, days[0], np.random.default_rng(0))):,} vehicles"
    start, end = scenario.span(days[0])  # the first of a run of days may be longer than the others
    return TaskView(
        *city.grid.coarsen(min(city.grid.resolution, RESOLUTION)),
        episode=f"a day in steps of {scenario.step_s} s, with {fleet}",
        starts=[],
        span=hours_with_orders(days, end - DAY_MIN if scenario.plays_service_days else start, end),
        span_name="a day",
        ride_min=lambda outcome: outcome.dropoff_min - outcome.pickup_min,
        ride_name="Trip length",
        waits_caption="The trip lengths show which orders a policy favours.",
        objective="the fares, in their own currency, less a cost for each km",
        step_min=scenario.step_s / 60,
    )


def check_episode(scenario: StreetScenario, city: City, day: Day) -> tuple[str, Callable[[], Simulator]]:
    start = int(day.minute[busiest_stretch(day, CHECK_MINUTES).start]) if len(day) else 0
    short = replace(scenario, start_minute=start % DAY_MIN, minutes=CHECK_MINUTES, idle="rebalance")
    return f"the busiest {CHECK_MINUTES} minutes of {day.label}", partial(short.simulator, city, day, 0)


def model_limits(scenario: Mapping[str, Any], city: str) -> list[str]:
    seats = scenario["capacity"]
    load = "one order at a time, and fetches it" if seats == 1 else f"up to {seats} orders at a time, and fetches each"
    return [
        f"It was trained in {city}. Before you rely on it in another city, back-test it there with stress=true.",
        f"A vehicle carries {load} from at most {scenario['max_pickup_min']} minutes away, by the fitted travel times.",
        "It is trained for the fleet's profit. When vehicles are short it passes over some orders, so it does not "
        "serve all parts of the city evenly.",
    ]


def lists_model(scenario: StreetScenario, model: str, own: Mapping[str, Any]) -> bool:
    """A day takes seconds for each policy, so only the papers' own models play: Triple-BERT where rides are shared."""
    if own["task"] != "street":
        return False
    return model == "nondbrem" or (model == "triple_bert" and scenario.is_pooled and own["capacity"] > 1)


TASK = Task(
    scenario_class=StreetScenario,
    default_scenario=partial(load_scenario, "street"),
    dispatcher="zoo.sim.street.dispatch:DISPATCHER",
    view=view,
    too_few_trips_advice="Give more trips, or widen scenario.start_minute and scenario.minutes.",
    check_episode=check_episode,
    match_scores=match_scores,
    model_limits=model_limits,
    lists_model=lists_model,
    set_up=set_up,
    data_limits=data_limits,
    logged_day=logged_day,
    fleet_caption="Real drivers look for riders; simulated ones are sent to them, and know every request.",
)
