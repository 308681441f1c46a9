"""What differs between the tasks' reports."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.city.grid import Grid
from zoo.data.dataset import Dataset
from zoo.evaluation.report.values import MatchPremiums, ProbeOrders, ValueReader
from zoo.sim.hailing.scenario import BENCHMARK_RESOLUTION
from zoo.sim.protocol import Outcome, Policy, Scenario

# The destinations are probed when these shares of the first day's orders have come.
PROBED_SHARES = (1 / 6, 1 / 2, 5 / 6)


@dataclass(frozen=True)
class TaskView:
    grid: Grid  # the finest hexagons worth drawing
    cell_of: Ints  # [nodes] position in `grid`
    episode: str  # in words
    starts: list[int]  # minutes at which the fleet starts afresh
    span: tuple[int, int]  # the first minute with orders, and the one after the last
    span_name: str
    ride_min: Callable[[City, Outcome], Floats]  # [orders] the duration shown beside the wait
    ride_name: str
    waits_caption: str
    value_reader: Callable[[Policy], ValueReader]
    value_caption: str


def task_view(scenario: Scenario, dataset: Dataset) -> TaskView:
    return {"hailing": _hailing, "pooling": _pooling}[scenario.task](scenario, dataset)


def _hailing(scenario: Any, dataset: Dataset) -> TaskView:
    grid, minutes = dataset.city.grid, dataset.test[0].minute
    probed = np.quantile(minutes, PROBED_SHARES, method="lower") // scenario.period_min if len(minutes) else []
    ends = [day.minute[[0, -1]] for day in dataset.test if len(day)] or [np.array([0.0, DAY_MIN - 1])]
    return TaskView(
        *grid.coarsen(max(scenario.resolution, min(grid.resolution, BENCHMARK_RESOLUTION))),
        episode=f"a day of {scenario.length} periods, with up to {scenario.fleet(dataset.city).max():,} vehicles",
        starts=[],
        span=(60 * int(np.min(ends) // 60), 60 * int(np.max(ends) // 60 + 1)),
        span_name="a day",
        ride_min=lambda city, outcome: outcome.dropoff_min - outcome.pickup_min,
        ride_name="Trip length",
        waits_caption=f"Orders are assigned and picked up when their {scenario.period_min}-minute period ends. "
        "No ride is shared, so there are no detours; the trip lengths show which orders a policy favours.",
        value_reader=partial(ProbeOrders, periods={int(x) for x in probed}, period_min=scenario.period_min),
        value_caption="In a moment of its first episode, the policy is asked to score made-up orders that are alike "
        "in origin, price and duration, one to each cell. Blue destinations score above the median one and red ones "
        "below, in the policy's own units. For a policy that learns values, this is how much more a vehicle is "
        "worth there when the trip ends, discounted to now.",
    )


def _pooling(scenario: Any, dataset: Dataset) -> TaskView:
    city, windows = dataset.city, max(1, scenario.span_minutes // scenario.minutes)
    end = min(scenario.start_minute + windows * scenario.minutes, DAY_MIN)
    starts = list(range(scenario.start_minute, end, scenario.minutes))

    def detour_min(city: City, outcome: Outcome) -> Floats:
        orders = outcome.orders
        window = (orders.minute.astype(np.int64) - starts[0]) // scenario.minutes
        hour = (starts[0] + window * scenario.minutes) // 60  # a window keeps its first hour's travel times
        return outcome.dropoff_min - outcome.pickup_min - city.travel.minutes(orders.origin, orders.destination, hour)

    return TaskView(
        city.grid,
        np.arange(len(city.grid)),
        episode=f"a window of {scenario.minutes} minutes ({len(starts)} a day), with {scenario.vehicles:,} vehicles",
        starts=starts,
        span=(starts[0], end),
        span_name=f"in {end - starts[0]} minutes",
        ride_min=detour_min,
        ride_name="Detour",
        waits_caption="A detour is the time aboard beyond the direct trip's. Lost orders are not counted, so a policy "
        "can shorten both by serving fewer.",
        value_reader=lambda policy: MatchPremiums(city.grid),
        value_caption="How much an order's destination adds to the policy's score, when origin, reward, distance and "
        "minutes are held equal by a linear fit to the scores of its own matches. Blue destinations score above the "
        "median one and red ones below, in the policy's own units. Grey cells saw too few drop-offs.",
    )
