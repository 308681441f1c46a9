"""Real fleets beside their replay on the street, with the logged shifts and `nearest`: the table of docs/street.md.

    python benchmarks/logged_fleets.py GPS_LOG TRIPS

The GPS log's test days are played in a city that is fitted on its training days. TRIPS has vehicle ids; all its days
are played, in a city that is fitted on them.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zoo.data.dataset import Dataset, evaluation_dataset
from zoo.sim.pooling.policy import Nearest
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario


class Totals(NamedTuple):
    orders: float
    income: float
    ride_min: float
    shift_min: float
    empty_km: float
    km: float
    wait_min: float

    @property
    def occupancy(self) -> float:
        return self.ride_min / self.shift_min

    @property
    def empty_share(self) -> float:
        return self.empty_km / self.km


def gps_days(path: str | Path) -> Dataset:
    return evaluation_dataset({"source": "gps", "path": path, "split": "test"}, None, service_days=True)


def trip_days(path: str | Path) -> Dataset:
    return evaluation_dataset({"path": path}, None, service_days=True)


def logged(dataset: Dataset) -> Totals:
    days = []
    for day in dataset.test:
        log = day.shifts
        is_served, km = log.served_by >= 0, log.empty_km + log.loaded_km
        minutes = (log.dropoff_min - log.pickup_min)[is_served].sum(), (log.end_min - log.start_min).sum()
        days.append((is_served.sum(), day.price[is_served].sum(), *minutes, log.empty_km, km, np.nan))
    return Totals(*np.sum(days, axis=0))


def simulated(dataset: Dataset, idle: str, seed: int = 0) -> Totals:
    scenario, days = load_scenario("street", idle=idle).for_days(dataset.city, dataset.test), []
    for day in dataset.test:
        outcome = rollout(scenario.simulator(dataset.city, day, seed), Nearest(), np.random.default_rng(seed))
        own, ride_min = outcome.metrics, np.nansum(outcome.dropoff_min - outcome.pickup_min)  # whole, as in the log
        orders, shift_min = own["service_rate"] * len(day), 60 * own["shift_hours"]
        driven = ride_min, shift_min, own["empty_share"] * own["km"], own["km"]
        days.append((orders, own["income"], *driven, own["wait_min"] * orders))
    return Totals(*np.sum(days, axis=0))


def main(gps_log: str, trips: str) -> None:
    print("| Data | Fleet | Orders served | Income | Occupancy | Empty km | Wait (min) |\n" + "|---" * 7 + "|")
    for path, dataset in ((gps_log, gps_days(gps_log)), (trips, trip_days(trips))):
        name, log = Path(path).parent.name, logged(dataset)
        empty = f"{log.empty_share:.1%}" if np.isfinite(log.km) else ""
        print(f"| {name} | Logged | {log.orders:,.0f} | {log.income:,.0f} | {log.occupancy:.1%} | {empty} | |")
        for idle in ("rebalance", "cruise", "park"):
            own = simulated(dataset, idle)
            shares = f"{own.orders / log.orders:.2%} | {own.income / log.income - 1:+.1%} | {own.occupancy:.1%}"
            print(f"| | `{idle}` | {shares} | {own.empty_share:.1%} | {own.wait_min / own.orders:.1f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
