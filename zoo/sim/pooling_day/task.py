"""The benchmark task's record. `zoo.sim.tasks` says what each part is for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from zoo.city import City, Day
from zoo.city.days import busiest_stretch, hours_with_orders
from zoo.sim.pooling.task import match_scores
from zoo.sim.pooling_day.observation import static_direct_min
from zoo.sim.pooling_day.scenario import PoolingDayScenario
from zoo.sim.protocol import Outcome, Simulator
from zoo.sim.scenarios import load_scenario
from zoo.sim.tasks import Task, TaskView

CHECK_MINUTES = 10


def view(scenario: PoolingDayScenario, city: City, days: Sequence[Day]) -> TaskView:
    def detour_min(outcome: Outcome) -> Any:
        direct = static_direct_min(city, outcome.orders.origin, outcome.orders.destination)
        return outcome.dropoff_min - outcome.pickup_min - direct

    return TaskView(
        *city.grid.hexagons,
        episode=f"a day with {scenario.vehicles:,} vehicles of {scenario.capacity} seats",
        starts=[],
        span=hours_with_orders(days, scenario.start_minute, scenario.end_minute),
        span_name="a day",
        ride_min=detour_min,
        ride_name="Detour",
        waits_caption="A detour is the time aboard beyond the direct trip's.",
        objective="the number of requests served",
        step_min=1,
    )


def check_episode(scenario: PoolingDayScenario, city: City, day: Day) -> tuple[str, Callable[[], Simulator]]:
    start = int(day.minute[busiest_stretch(day, CHECK_MINUTES).start]) if len(day) else 0
    short = replace(scenario, start_minute=start, minutes=CHECK_MINUTES)
    return f"the busiest {CHECK_MINUTES} minutes of {day.label}", partial(short.simulator, city, day, 0)


def set_up(asked: PoolingDayScenario, scenario: PoolingDayScenario, city: City, days: Sequence[Day]) -> dict[str, str]:
    lines = {}
    if scenario.vehicles != asked.resolve(city).vehicles:
        sized = f"as many as nearest needs to serve about {scenario.sized_to_serve:.0%} of the requests"
        lines["Fleet"] = f"{scenario.vehicles:,} vehicles: {sized}"
    own_days = [day for day in days if not (day.is_simulated or day.is_benchmark)]
    if count := sum(int((day.origin == day.destination).sum()) for day in own_days):
        lines["Not played"] = f"{count:,} orders that begin and end at one node, which the benchmark leaves out"
    return lines


def model_limits(scenario: Mapping[str, Any], city: str) -> list[str]:
    return [
        f"It was trained in {city} for {scenario['vehicles']:,} vehicles of {scenario['capacity']} seats, and pick-ups "
        f"within {scenario['tau_s']:g} s. It runs on other fleets and cities, but these scores say nothing of them.",
        "It is trained to serve the most requests. When vehicles are short it favours short trips in busy areas, and "
        "turns others down, so it neither earns the most fares nor serves the city evenly.",
        "Travel times do not change through the day, and boarding takes no time.",
    ]


TASK = Task(
    scenario_class=PoolingDayScenario,
    default_scenario=partial(load_scenario, "pooling_day"),
    dispatcher="zoo.sim.pooling_day.dispatch:DISPATCHER",
    view=view,
    too_few_trips_advice="Give more trips, or widen scenario.start_minute and scenario.minutes.",
    check_episode=check_episode,
    match_scores=match_scores,
    model_limits=model_limits,
    set_up=set_up,
    check_tolerance=0.03,  # it counts a few hundred requests, and many of its matchings tie
    # A day takes seconds for each policy.
    lists_model=lambda _, model, own: model == "triple_bert" and own["task"] == "pooling_day",
)
