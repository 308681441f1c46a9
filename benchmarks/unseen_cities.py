"""Gains over `nearest` in cities that nothing was trained or tuned on, from a fifth to twice a scarce fleet.

    python -m benchmarks.unseen_cities [--gps LOG] [--day TRIPS ...] [--month TRIPS ...] [--generated] [--seats N]

The scarce fleet works all day, and `nearest` serves about 70% with it. A GPS log and a month of trips are played on
their test days, in a city fitted to the earlier ones. A single day is played in a city fitted to that day.
`--generated` adds made-up cities that lie outside the range which `nondbrem-base` was trained on.

With several `--seats`, rides are shared, `nearest` serves about 60% with the scarce fleet, and only that fleet is
played unless `--fleets` names others. Each of `--models` is also set beside the best of `nearest` and `--policies`.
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
from zoo.evaluation.intervals import Estimate, mean_and_reach
from zoo.evaluation.results import Results
from zoo.sim.fleet.sizing import busiest_hours_vehicles, size_that_serves, typical_days
from zoo.sim.street.roster import MAX_VEHICLES
from zoo.sim.street.worlds import unusual_day

# The share that `nearest` serves with the scarce fleet, and the defaults of the options.
ONE_SEAT = {"served": 0.7, "fleets": [0.2, 0.5, 1.0, 1.5, 2.0], "policies": ["planner", "nondbrem-base"], "models": []}
SEVERAL_SEATS = {
    "served": 0.6,
    "fleets": [1.0],
    "policies": ["planner", "time_priced", "nondbrem-base"],
    "models": ["triple_bert-base"],
}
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


def scarce_fleet(city: City, days: Sequence[Day], seats: int, served: float) -> int:
    def share_served(vehicles: int, day: Day) -> float:
        scenario = zoo.load_scenario("street", vehicles=vehicles, capacity=seats).for_days(city, days)
        return play(zoo.load("nearest", city, scenario), scenario, city, day, 0)[0].metrics["service_rate"]

    first = busiest_hours_vehicles(city, days[0])
    return size_that_serves(served, share_served, typical_days(days), first, MAX_VEHICLES)


def gain_in_words(gain: Estimate) -> str:
    return " ".join(mean_and_reach(gain, "+.1%")).strip()


def lead_over_best(results: Results, model: str, others: Sequence[str]) -> str:
    best = max(others, key=lambda name: results.policies[name]["profit"]["mean"])
    return f"{gain_in_words(results.paired[model][best])} over `{best}`"


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for kind in ("gps", "day", "month"):
        parser.add_argument(f"--{kind}", nargs="+", default=[])
    parser.add_argument("--generated", action="store_true")
    parser.add_argument("--seats", type=int, default=1)
    parser.add_argument("--policies", nargs="*")
    parser.add_argument("--models", nargs="*", help="published names or folders")
    parser.add_argument("--fleets", nargs="+", type=float, help="as multiples of the scarce one")
    parser.add_argument("--episodes", type=int, default=6, help="the least days times seeds")
    parser.add_argument("--workers", type=int)
    parser.set_defaults(**ONE_SEAT if parser.parse_args().seats == 1 else SEVERAL_SEATS)
    return parser.parse_args()


def main() -> None:
    options = read_options()
    others, compared = ["nearest", *options.policies], [*options.policies, *options.models]
    header = ["City", "Vehicles", "`nearest` serves", *(f"`{name}`" for name in compared)]
    header += [f"`{model}` over the best other" for model in options.models]
    print(f"| {' | '.join(header)} |\n" + "|---" * len(header) + "|")
    for label, city, days in cities(options):
        scarce = scarce_fleet(city, days, options.seats, options.served)
        seeds = range(-(-options.episodes // len(days)))
        for factor in options.fleets:
            vehicles = max(1, round(factor * scarce))
            scenario = zoo.load_scenario("street", vehicles=vehicles, capacity=options.seats).for_days(city, days)
            policies = {name: zoo.load(name, city, scenario) for name in ("nearest", *compared)}
            results = compare(policies, scenario, city, days, seeds, workers=options.workers)
            row = [label, f"{vehicles:,}", f"{results.policies['nearest']['service_rate']['mean']:.0%}"]
            row += [gain_in_words(results.policies[name]["gain"]) for name in compared]
            row += [lead_over_best(results, model, others) for model in options.models]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
