"""Who works when: the vehicles of one episode."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City, Day
from zoo.city.demand import SLOT_MIN
from zoo.city.drivers import Shifts
from zoo.errors import ZooError
from zoo.sim.street.tracks import track_of

MAX_VEHICLES = 200_000
START_MIN = 60  # a fleet starts where the orders of this first stretch usually do
GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True, eq=False)
class Roster:
    """Each shift is a vehicle of its own, as a driver may begin the next one anywhere."""

    node: Ints  # [vehicles] where it starts
    start_min: Floats  # [vehicles]
    end_min: Floats  # [vehicles]
    ids: NDArray[Any] | None = None  # [vehicles] the log's own, as text

    def __len__(self) -> int:
        return len(self.node)


def fixed_roster(city: City, vehicles: int, start_minute: int, end_minute: int, rng: np.random.Generator) -> Roster:
    rate = city.demand.origin_rate.astype(np.float64)
    first = start_minute % DAY_MIN // SLOT_MIN
    weight = rate[first : first + START_MIN // SLOT_MIN].sum(axis=0) + 1e-9 * (rate.sum(axis=0) + 1e-9)
    node = rng.choice(len(weight), _checked(vehicles), p=weight / weight.sum())
    return Roster(node, np.zeros(vehicles), np.full(vehicles, float(end_minute)))


def logged_roster(day: Day, supply: float, start_minute: int, rng: np.random.Generator) -> Roster:
    """Every shift as many whole times as `supply` holds, and a random share of them once more."""
    shifts = day.shifts
    assert shifts is not None
    logged, node = len(shifts.node), shifts.node
    # A shift that is under way starts where its vehicle was last seen. A generated world's shifts have no sightings.
    if start_minute > day.start_min and len((track := track_of(day)).node):
        last = track.last_seen(shifts.vehicle, start_minute)
        node = np.where((last >= 0) & (track.minute[last] >= shifts.start_min), track.node[last], node)
    copy, row = np.divmod(np.arange(_checked(max(1, round(supply * logged)))), logged)
    is_partial = copy == int(supply)
    if is_partial.any():
        row[is_partial] = _evenly_through_the_day(shifts, int(is_partial.sum()), rng)
    ids = [
        f"{name}#{n + 1}" if n else str(name)
        for name, n in zip(shifts.vehicle_ids[shifts.vehicle[row]], copy, strict=True)
    ]
    return Roster(node[row], shifts.start_min[row], shifts.end_min[row], np.array(ids, dtype=object))


def _evenly_through_the_day(shifts: Shifts, count: int, rng: np.random.Generator) -> Ints:
    """[count] shifts, each as likely as any other, that keep the same share of the fleet on shift at every hour.

    A plain draw can leave the peak short by chance. Multiples of the golden ratio fill a circle evenly, so those in
    any arc are an even sample of the shifts in order of time, and a longer arc only adds to it.
    """
    by_time = np.lexsort((shifts.end_min, shifts.start_min // 60))
    on_circle = (rng.random() + GOLDEN_RATIO * np.arange(len(by_time))) % 1
    return np.sort(by_time[np.argsort(on_circle)[:count]])


def _checked(vehicles: int) -> int:
    if vehicles > MAX_VEHICLES:
        raise ZooError(f"This fleet would have {vehicles:,} vehicles; the limit is {MAX_VEHICLES:,}.")
    return vehicles
