"""The hailing scenario: cells, periods and the fleet's schedule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City, Day, draw_days
from zoo.city.days import SIZING_DAY
from zoo.city.demand import SLOT_MIN
from zoo.city.grid import Grid
from zoo.errors import ZooError
from zoo.sim.checks import check_range
from zoo.sim.hailing.policy import FirstCome
from zoo.sim.hailing.simulator import Episode, HailingSimulator
from zoo.sim.protocol import Policy, Scenario
from zoo.sim.rollout import rollout

BENCHMARK_RESOLUTION = 8
COARSEST_RESOLUTION = 3
MAX_VEHICLES = 1_000_000
MAX_ORDERS_PER_PERIOD = 1_000_000
# The average day is estimated from this many drawn orders.
ORDERS_AVERAGED = 500_000


@dataclass(frozen=True)
class HailingScenario(Scenario):
    task = "hailing"
    objective = "income"
    rules = ("first_come", "highest_price", "busiest_destination", "supply_gap", "tval", "tval_tuned")

    period_min: int
    resolution: int | None
    patience: int
    supply: float
    smoothing: int
    vehicles: int | None
    reward_scale: float

    def __post_init__(self) -> None:
        check_range(self, "period_min", 1, 240, whole=True)
        if DAY_MIN % self.period_min:
            raise ZooError(f"scenario.period_min must divide the day's {DAY_MIN} minutes; {self.period_min} does not.")
        check_range(self, "resolution", 0, 11, whole=True, optional=True)
        check_range(self, "patience", 1, self.length, whole=True)
        check_range(self, "supply", 0.001, 100)
        check_range(self, "smoothing", 1, self.length, whole=True)
        check_range(self, "vehicles", 1, MAX_VEHICLES, whole=True, optional=True)
        check_range(self, "reward_scale", 1e-9, 1e9)

    @property
    def length(self) -> int:
        """Periods in a day."""
        return DAY_MIN // self.period_min

    @property
    def references(self) -> tuple[str, ...]:
        return (*self.rules, "hindsight") if self.patience == 1 else self.rules

    def resolve(self, city: City) -> Self:
        if self.resolution is None:
            return replace(self, resolution=BENCHMARK_RESOLUTION) if city.is_benchmark else self._serving_half(city)
        if self.resolution > city.grid.resolution:
            raise ZooError(f"scenario.resolution can be at most the city's own, {city.grid.resolution}.")
        return self

    def check_policy(self, name: str, policy: Policy, city: City) -> None:
        super().check_policy(name, policy, city)
        if policy.city is None or not isinstance(own := policy.scenario, HailingScenario):
            return
        if own.period_min != self.period_min or not np.array_equal(
            own.cells(policy.city)[0].cells, self.cells(city)[0].cells
        ):
            raise ZooError(
                f"{name} knows only the cells and periods it learned on: city {policy.city.name!r}, "
                f"scenario.resolution={own.resolution}, scenario.period_min={own.period_min}."
            )

    def cells(self, city: City) -> tuple[Grid, Ints]:
        """The hexagons, and [nodes] the one that holds each node of the city."""
        return _cells(city.grid, self.resolve(city).resolution)

    def fleet(self, city: City) -> Ints:
        """[periods] vehicles on shift: `supply` times the city's logged fleet, or else what its demand needs."""
        if self.vehicles is not None:
            return np.full(self.length, self.vehicles)
        if city.fleet is None:
            usual = _busy_on_average(city, self.period_min)
        else:
            usual = city.fleet.on_shift.reshape(self.length, -1).mean(axis=1)
        window = np.arange(self.smoothing) - self.smoothing // 2
        fleet = np.ceil(self.supply * np.mean([np.roll(usual, shift) for shift in window], axis=0)).astype(np.int64)
        if fleet.max() > MAX_VEHICLES:
            raise ZooError(f"This fleet would have {fleet.max():,} vehicles; the limit is {MAX_VEHICLES:,}.")
        return fleet

    def usual_orders(self, city: City) -> Floats:
        """[periods, cells] the orders of an average day."""
        by_minute = np.repeat(city.demand.origin_rate.sum(axis=1, dtype=np.float64) / SLOT_MIN, SLOT_MIN)
        return _demand_shares(city, self) * by_minute.reshape(self.length, -1).sum(axis=1, keepdims=True)

    def simulators(self, city: City, day: Day, seed: int) -> Iterator[HailingSimulator]:
        yield self.simulator(city, day, seed)

    def simulator(self, city: City, day: Day, seed: int) -> HailingSimulator:
        rng = np.random.default_rng([seed, day.number])
        cells, cell_of = self.cells(city)
        sizes = _orders_in_spans(day, self.period_min)
        if (most := sizes.max()) > MAX_ORDERS_PER_PERIOD:
            raise ZooError(f"{day.label} has {most:,} orders in one period; the limit is {MAX_ORDERS_PER_PERIOD:,}.")
        period, (minutes, periods) = np.arange(self.length).repeat(sizes), trip_lengths(city, day, self.period_min)
        change = np.diff(self.fleet(city), prepend=0)
        joiners = rng.multinomial(np.maximum(change, 0), _demand_shares(city, self))
        origin, destination, leavers = cell_of.take(day.origin), cell_of.take(day.destination), np.maximum(-change, 0)
        episode = Episode(
            *(cells, day, period, origin, destination, minutes, periods, joiners, leavers),
            *(self.period_min, self.patience, self.reward_scale),
        )
        return HailingSimulator(episode, rng)

    @lru_cache(maxsize=16)  # noqa: B019 (scenarios are small values)
    def _serving_half(self, city: City) -> Self:
        """The finest cells on which `first_come` serves about half the orders that the fleet could."""
        count = int(np.clip(20_000 // max(city.demand.orders_per_day, 1), 1, 10))
        days = draw_days(city, range(SIZING_DAY, SIZING_DAY + count))
        misses = {}
        finest = min(city.grid.resolution, BENCHMARK_RESOLUTION)
        for resolution in range(finest, min(COARSEST_RESOLUTION, finest) - 1, -1):
            trial = replace(self, resolution=resolution, supply=1.0, vehicles=None)
            outcomes = [rollout(trial.simulator(city, day, 0), FirstCome(), np.random.default_rng(0)) for day in days]
            served = sum(np.isfinite(outcome.assigned_min).sum() for outcome in outcomes) / max(sum(map(len, days)), 1)
            misses[resolution] = abs(served - 0.5)
            if served >= 0.5:
                break
        return replace(self, resolution=min(misses, key=misses.__getitem__))


def trip_lengths(city: City, day: Day, period_min: int) -> tuple[Floats, Ints]:
    """[orders] each trip's minutes, and the periods that it holds a vehicle."""
    minutes = city.travel.minutes(day.origin, day.destination, np.arange(24).repeat(_orders_in_spans(day, 60)))
    return minutes, periods_of(minutes, period_min)


def periods_of(minutes: Floats, period_min: int) -> Ints:
    periods = minutes / period_min
    return np.ceil(periods, out=periods).clip(1, None, out=periods).astype(np.int64)


def _orders_in_spans(day: Day, span_min: int) -> Ints:
    return np.diff(np.searchsorted(day.minute, np.arange(0, DAY_MIN, span_min)), append=len(day))


_cells = lru_cache(maxsize=16)(Grid.coarsen)


@lru_cache(maxsize=16)
def _busy_on_average(city: City, period_min: int) -> Floats:
    """[periods] vehicles that would be busy if every order of an average day were served."""
    scale, length = ORDERS_AVERAGED / max(city.demand.orders_per_day, 1), DAY_MIN // period_min
    (day,) = draw_days(city, [SIZING_DAY], scale)
    start, periods = (day.minute / period_min).astype(np.int64), trip_lengths(city, day, period_min)[1]
    span = length * (2 + int(periods.max(initial=0)) // length)  # trips that pass midnight count in the morning
    busy = np.cumsum(np.bincount(start, minlength=span) - np.bincount(start + periods, minlength=span))
    return busy.reshape(-1, length).sum(axis=0) / scale


@lru_cache(maxsize=16)
def _demand_shares(city: City, scenario: HailingScenario) -> Floats:
    """[periods, cells] each cell's share of an average day's orders."""
    cells, cell_of = scenario.cells(city)
    by_slot = np.stack([np.bincount(cell_of, rates, len(cells)) for rates in city.demand.origin_rate])
    rate = np.repeat(by_slot, SLOT_MIN, axis=0).reshape(scenario.length, -1, len(cells)).sum(axis=1)
    rate += 1e-9 * (by_slot.sum(axis=0) + 1e-9)  # a period without demand follows the whole day
    return rate / rate.sum(axis=1, keepdims=True)
