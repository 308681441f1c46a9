"""What a size means, and the rules under which it is played."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from zoo.city import City, Day
from zoo.city.platform import LIMITS, USUAL
from zoo.errors import ZooError
from zoo.sim.fleet.sizing import busiest_hours_vehicles
from zoo.sim.scenarios import with_changes
from zoo.sim.street.roster import MAX_VEHICLES
from zoo.sim.street.scenario import MAX_SUPPLY, StreetScenario

# The search ends at a vehicle for each request of the busiest day, but not before this many.
LEAST_LIMIT = 1000
SUPPLY_DIGITS = 4


@dataclass(frozen=True)
class Sizes:
    """A size is a number of vehicles: on shift all day, or at the peak of a logged fleet that is thinned to it."""

    first: int  # a guess
    largest: int
    logged_peak: int | None  # the most that the log has on shift at once

    def supply(self, size: int) -> float | None:
        return None if self.logged_peak is None else max(round(size / self.logged_peak, SUPPLY_DIGITS), 0.001)

    def scenario(self, rules: StreetScenario, size: int) -> StreetScenario:
        supply = self.supply(size)
        return replace(rules, vehicles=size) if supply is None else replace(rules, vehicles=None, supply=supply)


def sizes_for(city: City, days: Sequence[Day], later: Sequence[Day], fleet: str | None) -> Sizes:
    unlogged = [day for day in (*days, *later) if day.shifts is None]
    if fleet == "logged" and unlogged:
        raise ZooError(
            f"fleet=logged needs a GPS log (data=gps) or trips with vehicle_id, and {unlogged[0].label} has neither."
        )
    first = busiest_hours_vehicles(city, max(days, key=len))
    largest = min(max(LEAST_LIMIT, *map(len, days)), MAX_VEHICLES)
    if fleet == "all_day" or unlogged:
        return Sizes(first, largest, None)
    peak = max(map(_most_on_shift, days))
    most_shifts = max(len(day.shifts.node) for day in (*days, *later) if day.shifts is not None)
    return Sizes(first, min(largest, peak * min(MAX_SUPPLY, MAX_VEHICLES // most_shifts)), peak)


def _most_on_shift(day: Day) -> int:
    """The most logged vehicles at work in the middle of any minute."""
    assert day.shifts is not None
    middle = np.arange(day.start_min, day.end_min) + 0.5
    started, ended = (np.sort(times).searchsorted(middle) for times in (day.shifts.start_min, day.shifts.end_min))
    return int((started - ended).max())


def rules_for(named: Any, changes: Mapping[str, Any], within_min: float) -> StreetScenario:
    if not isinstance(named, StreetScenario):
        raise ZooError(f"A fleet is sized on the street, not in {named.name}. For shared rides, give seats=4.")
    if fixed := [key for key in ("vehicles", "supply") if key in changes]:
        raise ZooError(f"scenario.{fixed[0]} is what size-fleet finds. To play a given fleet, use eval.")
    rules: Any = with_changes(named, changes)
    if within_min < rules.least_pickup_min:
        raise ZooError(
            f"No fleet picks anyone up within {within_min:g} minutes: a pick-up takes at least "
            f"{rules.least_pickup_min:g} (scenario.least_pickup_min)."
        )
    return rules


def with_wide_limits(rules: StreetScenario, city: City, within_min: float) -> StreetScenario:
    """Limits that no setting or log gives are widened to the promise, so as to lose nothing that it allows."""
    logged = city.platform.figures() if city.platform else {}
    unknown = [name for name in LIMITS if getattr(rules, name) is None and logged.get(name, USUAL[name]) == USUAL[name]]
    widened: dict[str, Any] = {name: max(USUAL[name], within_min) for name in unknown}
    return replace(rules, **widened)
