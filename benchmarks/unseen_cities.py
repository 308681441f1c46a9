"""Gains over `nearest` in cities that nothing was trained or tuned on, from a fifth to twice a scarce fleet.

    python -m benchmarks.unseen_cities [--gps LOG] [--day TRIPS ...] [--month TRIPS ...] [--generated] [--policies ...]

The scarce fleet works all day, and `nearest` serves about 70% with it. A GPS log and a month of trips are played on
their test days, in a city fitted to the earlier ones. A single day is played in a city fitted to that day.
`--generated` adds made-up cities that lie outside the range which `nondbrem-base` was trained on.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import zoo
from zoo.city import City, Day
from zoo.city.generated import draw_traits, generate_city, with_orders
from zoo.city.tariff import Tariff
from zoo.data.dataset import evaluation_dataset
from zoo.evaluation.compare import compare, play
from zoo.evaluation.intervals import mean_and_reach
from zoo.sim.fleet.sizing import busiest_hours_vehicles, size_that_serves, typical_days
from zoo.sim.street.roster import MAX_VEHICLES
from zoo.sim.street.worlds import unusual_day

SERVED = 0.7
FLEETS = (0.2, 0.5, 1.0, 1.5, 2.0)
FIRST_NUMBER = 20_000  # apart from the worlds that train and tune
# Orders a day, and the traits that lie outside `draw_traits`.
FAR_CITIES = {
    "sprawl with long rides": (12_000, {"area_km2": 2500, "centre_size": 0.7, "trip_reach": 3, "outskirts_kmh": 70}),
    "a narrow coast": (20_000, {"area_km2": 150, "elongation": 25, "centres": 8}),
    "a jammed old town, flat fares": (
        30_000,
        {"area_km2": 12, "centre_kmh": 6, "outskirts_kmh": 9, "rush": 1.2, "tariff": Tariff(30_000, 0, 0)},
    ),
    "an airport town": (8000, {"area_km2": 120, "airport_share": 0.55, "night": 1.5}),
}


def cities(options: argparse.Namespace) -> Iterator[tuple[str, City, Sequence[Day]]]:
    sources = [{"source": "gps", "path": path, "split": "test"} for path in options.gps]
    sources += [{"path": path} for path in options.day] + [{"path": path, "split": "test"} for path in options.month]
    for source in sources:
        dataset = evaluation_dataset(source, None, "manhattan", True)
        yield "/".join(Path(source["path"]).parts[-2:]), dataset.city, dataset.test
    for number, (name, (orders, traits)) in enumerate(FAR_CITIES.items() if options.generated else (), FIRST_NUMBER):
        rng = np.random.default_rng(number)
        city = with_orders(generate_city(name, replace(draw_traits(rng), **traits), rng), orders)
        yield name, city, [unusual_day(city, day, rng) for day in range(options.episodes)]


def scarce_fleet(city: City, days: Sequence[Day]) -> int:
    def share_served(vehicles: int, day: Day) -> float:
        scenario = zoo.load_scenario("street", vehicles=vehicles).for_days(city, days)
        return play(zoo.load("nearest", city, scenario), scenario, city, day, 0)[0].metrics["service_rate"]

    first = busiest_hours_vehicles(city, days[0])
    return size_that_serves(SERVED, share_served, typical_days(days), first, MAX_VEHICLES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for kind in ("gps", "day", "month"):
        parser.add_argument(f"--{kind}", nargs="+", default=[])
    parser.add_argument("--generated", action="store_true")
    parser.add_argument("--policies", nargs="+", default=["planner", "nondbrem-base"])
    parser.add_argument("--fleets", nargs="+", type=float, default=FLEETS, help="as multiples of the scarce one")
    parser.add_argument("--episodes", type=int, default=6, help="the least days times seeds")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()

    names = " | ".join(f"`{name}`" for name in options.policies)
    print(f"| City | Vehicles | `nearest` serves | {names} |\n" + "|---" * (3 + len(options.policies)) + "|")
    for label, city, days in cities(options):
        scarce, seeds = scarce_fleet(city, days), range(-(-options.episodes // len(days)))
        for factor in options.fleets:
            scenario = zoo.load_scenario("street", vehicles=max(1, round(factor * scarce))).for_days(city, days)
            policies = {name: zoo.load(name, city, scenario) for name in ("nearest", *options.policies)}
            results = compare(policies, scenario, city, days, seeds, workers=options.workers).policies
            gains = " | ".join(" ".join(mean_and_reach(results[name]["gain"], "+.1%")) for name in options.policies)
            served = results["nearest"]["service_rate"]["mean"]
            print(f"| {label} | {scenario.vehicles:,} | {served:.0%} | {gains} |", flush=True)


if __name__ == "__main__":
    main()
