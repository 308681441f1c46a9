"""One record for each task: all that the rest of the package needs to know about it.

A task is a folder of `zoo.sim` that holds a scenario class and a `TASK`, a line in `RECORDS`, and a file in
`configs/scenario` under the task's name. The records lie below `zoo.sim.protocol`, whose policies look theirs up, so
scenarios, policies and outcomes are typed as `Any` here and exactly in each task's own functions.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City, Day
from zoo.city.grid import Grid
from zoo.errors import ZooError

# Imported on use: each task brings its own compiled kernels.
RECORDS = {
    "hailing": "zoo.sim.hailing.task:TASK",
    "pooling": "zoo.sim.pooling.task:TASK",
    "pooling_day": "zoo.sim.pooling_day.task:TASK",
    "street": "zoo.sim.street.task:TASK",
}


@dataclass(frozen=True)
class TaskView:
    """How a report draws and words a task's episodes."""

    grid: Grid  # the finest hexagons worth drawing
    cell_of: Ints  # [nodes] position in `grid`
    episode: str  # in words
    starts: list[int]  # minutes at which the fleet starts afresh
    span: tuple[int, int]  # the first minute with orders, and the one after the last
    span_name: str
    ride_min: Callable[[Any], Floats]  # from an outcome: [orders] the duration shown beside the wait
    ride_name: str
    waits_caption: str
    objective: str = "the scenario's own score"  # what it is, in words
    step_min: float | None = None  # between decisions on pairs of a vehicle and an order; None: it has no such pairs


@dataclass(frozen=True)
class LoggedDay:
    """What a real fleet did in the hours that a scenario plays."""

    is_covered: Bools  # [minutes of the day] by the log and the episode alike
    shift_min: float  # of all vehicles together
    ride_min: Floats  # [orders] NaN where unserved
    simulated_shift_min: Callable[[Any], float]  # from an outcome, over the same minutes
    earlier_ride_min: float = 0.0  # spent in these minutes with riders who asked before them
    empty_km: float = np.nan  # known only from GPS, and given only if the simulator counts km, like the next
    km: float = np.nan
    names_vehicles: bool = False  # the simulated vehicles are the log's own
    # From an outcome: [orders] the minutes that each ride adds to its vehicle's time with a rider.
    simulated_ride_min: Callable[[Any], Floats] = lambda outcome: outcome.dropoff_min - outcome.pickup_min


@dataclass(frozen=True)
class Task:
    scenario_class: type[Any]
    # The scenario of a policy that has none of its own.
    default_scenario: Callable[[], Any]
    # Where its `Dispatcher` lies, as `module:name`. That brings pandas, so it is imported on use.
    dispatcher: str

    # For reports: (resolved scenario, city, days played).
    view: Callable[[Any, City, Sequence[Day]], TaskView]
    # What to do if no trip falls in the hours that are played.
    too_few_trips_advice: str

    # For a model's check: (scenario, city, day) to a short episode in words, and a function that begins it.
    check_episode: Callable[[Any, City, Day], tuple[str, Callable[[], Any]]]
    # For a model's check: (policy, observation, generator) to the [matches] scores of what the policy would choose.
    match_scores: Callable[[Any, Any, np.random.Generator], Floats]
    # For a model's card: (stored scenario's values, city's name) to what the model cannot do, in sentences.
    model_limits: Callable[[Mapping[str, Any], str], list[str]]

    # For a model's check. Another CPU rounds otherwise, which can turn a near tie and so the episode's course.
    check_tolerance: float = 0.01
    # Whether a comparison lists a published model by default: (its scenario, the model's name, its stored scenario).
    lists_model: Callable[[Any, str, Mapping[str, Any]], bool] = lambda scenario, _, own: scenario.accepts(own["task"])
    # For the set-up summary: (asked scenario, resolved one, city, days) to labelled lines on what was filled in.
    set_up: Callable[[Any, Any, City, Sequence[Day]], dict[str, str]] = lambda *_: {}
    # For the results: what the days played cannot show, in sentences.
    data_limits: Callable[[Sequence[Day]], list[str]] = lambda _: []
    # For the logged fleet beside the simulated one: (resolved scenario, city, day), and how the two differ.
    logged_day: Callable[[Any, City, Day], LoggedDay | None] = lambda *_: None
    fleet_caption: str = ""


def task_named(name: str) -> Task:
    if not isinstance(name, str) or name not in RECORDS:
        raise ZooError(f"Unknown task {name!r}. This release has: {', '.join(RECORDS)}.")
    return resolve_name(RECORDS[name])
