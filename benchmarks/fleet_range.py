"""Gains over `nearest` with shared rides on Manhattan's test day, for fleets from 10 to 10,000 vehicles.

    python -m benchmarks.fleet_range FOLDER_OF_THE_NEURADP_DAYS [--policies ...] [--fleets ...]

Each fleet meets all the day's orders. One of under 1,500 vehicles also meets a random share of them, in proportion.
"""

import argparse

import numpy as np

import zoo
from benchmarks.unseen_cities import gain_in_words
from zoo.city import DAY_MIN
from zoo.data.dataset import evaluation_dataset
from zoo.evaluation.compare import compare

FLEETS = (10, 30, 100, 300, 1000, 3000, 10_000)
WHOLE_DAYS_VEHICLES = 1500
# A small fleet's gain is noisy and its day is cheap, so it plays as many seeds as make up this many vehicles.
VEHICLES_OVER_SEEDS = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--policies", nargs="+", default=["time_priced", "triple_bert-base"], help="names or folders")
    parser.add_argument("--fleets", nargs="+", type=int, default=FLEETS)
    parser.add_argument("--seats", type=int, default=4)
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument("--start-minute", type=int, default=0)
    parser.add_argument("--minutes", type=int, default=DAY_MIN)
    parser.add_argument("--episodes", type=int, default=3, help="the most seeds")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    dataset = evaluation_dataset({"source": "neuradp", "path": options.folder, "split": options.split}, None)
    city, (whole_day,) = dataset.city, dataset.test
    fields = {"capacity": options.seats, "start_minute": options.start_minute, "minutes": options.minutes}
    draw = np.random.default_rng(0).random(len(whole_day))

    header = ["Vehicles", "Of the day's orders", "`nearest` serves", *(f"`{name}`" for name in options.policies)]
    print(f"| {' | '.join(header)} |\n" + "|---" * len(header) + "|")
    thinned = [(size, size / WHOLE_DAYS_VEHICLES) for size in options.fleets if size < WHOLE_DAYS_VEHICLES]
    for vehicles, share in [*thinned, *((size, 1.0) for size in options.fleets)]:
        days = [whole_day.select(draw < share)]
        scenario = zoo.load_scenario("street", vehicles=vehicles, **fields).for_days(city, days)
        policies = {name: zoo.load(name, city, scenario) for name in ("nearest", *options.policies)}
        seeds = range(min(options.episodes, -(-VEHICLES_OVER_SEEDS // vehicles)))
        results = compare(policies, scenario, city, days, seeds, workers=options.workers).policies
        row = [f"{vehicles:,}", f"{share:.1%}", f"{results['nearest']['service_rate']['mean']:.0%}"]
        row += [gain_in_words(results[name]["gain"]) for name in options.policies]
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
